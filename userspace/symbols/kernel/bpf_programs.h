/* The extents of the BPF programs that are loaded now. kallsyms gives their names, but not their sizes. */
#pragma once

#include "symbols/span.h"

/* Appends one span for each compiled function, and sorts. It finds nothing without CAP_SYS_ADMIN. */
void bpf_programs_list(struct span_vec *functions);
