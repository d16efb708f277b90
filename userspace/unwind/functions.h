/* Where functions begin and end according to .eh_frame, which a stripped file still has. */
#pragma once

#include "base/vec.h"

struct function_range {
	uint32_t start, size; /* in the file */
};

/* Sorted, and they do not overlap. Free it with vec_free(). */
struct function_ranges VEC(struct function_range);

/* Reads the ELF file `fd` with pread. What cannot be read is left out. Any thread may call it. */
struct function_ranges function_ranges_read(int fd);
/* The function that holds a file offset, or NULL. */
const struct function_range *function_ranges_find(const struct function_ranges *ranges, uint64_t offset);
