/* Moving BPF on to a new window, and reading what it counted in the old one. */
#pragma once

#include "capture/window.h"
#include "sources/bpf/program.h"

/* When this returns, no program is writing to the old side or will send another record for it. */
void counts_switch(const struct program *program, uint32_t next_window);
/* Adds the window's side of the maps to it, and empties that side. */
void counts_read(const struct program *program, struct window *window);
