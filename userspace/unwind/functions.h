/* Where functions begin and end according to .eh_frame, which a stripped file still has. */
#pragma once

#include "elf/elf_file.h"

struct function_range {
	uint32_t start, size; /* in the file */
};

/* Sorted, and they do not overlap. Free it with vec_free(). */
struct function_ranges VEC(struct function_range);

/* What cannot be read is left out. */
struct function_ranges function_ranges_read(struct elf_file *elf);
/* The function that holds a file offset, or NULL. */
const struct function_range *function_ranges_find(const struct function_ranges *ranges, uint64_t offset);
