/* Ranges of addresses, each with a value, that can be searched by address. They may nest or repeat. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct span {
	uint64_t start, size, value;
};
struct span_vec VEC(struct span);

/* By start; then the longest first; then by value. */
void spans_sort(struct span_vec *spans);
/* The number of sorted spans that start at or below `address`. */
size_t spans_rank(const struct span_vec *spans, uint64_t address);
/* The innermost of the sorted spans that hold `address`, and of equal ones the first; or NULL. */
const struct span *spans_find(const struct span_vec *spans, uint64_t address);
/* How many spans from `first` on, which may be NULL, have its start and size. It counts only so far. */
size_t spans_count_equal(const struct span_vec *spans, const struct span *first);

static inline size_t spans_memory(const struct span_vec *spans)
{
	return spans->capacity * sizeof(struct span);
}
