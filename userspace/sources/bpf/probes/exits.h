/* The instructions by which a function leaves, or any function of the same file that it ends by jumping to. */
#pragma once

#include "unwind/functions.h"

struct exits {
	struct u64_vec returns;
	struct u64_vec departures; /* jumps into another file, or to an indirect function */
};

/* All are offsets in the file. A breakpoint within an instruction would change the program, so it finds none unless all
 * of the code decodes in one way. */
void exits_find(struct elf_file *elf, const struct function_ranges *functions, uint64_t entry, struct exits *exits);
void exits_deinit(struct exits *exits);
