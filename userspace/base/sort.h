/* Sorting long vectors whose order begins with a number, several times as fast as qsort. */
#pragma once

#include "base/memory.h"
#include "base/vec.h"

/* `compare` must order by the unsigned `field` first. It sees only short vectors, and items that agree in that field.
 */
#define vec_sort_by(vec, field, compare)                                                                               \
	sort_by_key((char *)(vec)->items, (vec)->len, vec_item_size(vec), offsetof(__typeof__(*(vec)->items), field),  \
		    sizeof((vec)->items->field), compare)

#define SORT_DIGIT_BITS 11
#define SORT_DIGITS (1 << SORT_DIGIT_BITS)
#define SORT_INLINE static inline __attribute__((always_inline))

SORT_INLINE uint64_t sort_key(const char *field, size_t width)
{
	uint64_t key = 0;

	memcpy(&key, field, width);
	return key;
}

/* A radix sort. It is inlined so that sizes are constants. */
SORT_INLINE void sort_by_key(char *items, size_t count, size_t size, size_t offset, size_t width,
			     int (*compare)(const void *, const void *))
{
	AUTO_FREE char *spare = count >= SORT_DIGITS / 4 ? mem_resize(NULL, count, size) : NULL;
	char *from = items, *to = spare;
	uint64_t varying = 0;

	for (size_t i = 0; spare && i < count; i++)
		varying |= sort_key(items + i * size + offset, width) ^ sort_key(items + offset, width);
	while (varying) {
		int shift = __builtin_ctzll(varying);
		size_t starts[SORT_DIGITS + 1] = { 0 };
		char *emptied = from;

		for (size_t i = 0; i < count; i++)
			starts[(sort_key(from + i * size + offset, width) >> shift) % SORT_DIGITS + 1]++;
		for (size_t digit = 0; digit < SORT_DIGITS; digit++)
			starts[digit + 1] += starts[digit];
		for (const char *item = from; item < from + count * size; item += size)
			memcpy(to + size * starts[(sort_key(item + offset, width) >> shift) % SORT_DIGITS]++, item,
			       size);
		varying &= ~((uint64_t)(SORT_DIGITS - 1) << shift);
		from = to;
		to = emptied;
	}
	if (from != items)
		memcpy(items, from, count * size);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count &&
		       (!spare || !memcmp(items + end * size + offset, items + first * size + offset, width)))
			end++;
		if (end - first > 1)
			qsort(items + first * size, end - first, size, compare);
	}
}
