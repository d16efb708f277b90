/* What the timing of waits costs. Its programs run with interrupts off, so a sample that falls due in one lands where
 * the kernel turns them on again, among samples of the kernel's own work. */
#pragma once

#include "capture/window.h"
#include "symbols/symbolizer.h"

/* In the key of a COUNT_EVENT, as `probe`: the leaf stands for our own programs. */
#define KEY_IS_OVERHEAD 1

/* Sets apart as many of the samples at those places as the programs' time accounts for. `times` are the window's, for
 * each enum overhead_place. */
void overhead_set_apart(struct window *window, const uint64_t *times, struct symbolizer *symbolizer,
			struct profile *profile);
/* Adds a note, unless `time` is too little to matter. */
void overhead_add_note(uint64_t time, struct profile *profile);
