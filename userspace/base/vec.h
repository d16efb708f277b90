/* The one growable array. A zeroed vector is empty. Growth moves the items, so hold indices, not pointers.
 * The macros evaluate `vec` more than once. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VEC(type)                                                                                                      \
	{                                                                                                              \
		type *items;                                                                                           \
		size_t len, capacity;                                                                                  \
	}

/* Name a vector as `struct name VEC(type);`, or declare one in place as `struct VEC(type) variable = {0};`. */
struct u32_vec VEC(uint32_t);
struct u64_vec VEC(uint64_t);
struct byte_vec VEC(char);
struct string_vec VEC(const char *);

/* Frees the items of any vector when it leaves its scope. */
#define AUTO_VEC __attribute__((cleanup(vec_free_at)))

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for `count` items in all. */
#define vec_reserve(vec, count)                                                                                        \
	((count) > (vec)->capacity || !(vec)->items                                                                    \
		 ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (count), vec_item_size(vec)))        \
		 : (void)0)

#define vec_push(vec, ...)                                                                                             \
	do {                                                                                                           \
		__typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                                       \
		vec_reserve(vec, (vec)->len + 1);                                                                      \
		(vec)->items[(vec)->len++] = pushed_;                                                                  \
	} while (0)

#define vec_append(vec, source, count)                                                                                 \
	do {                                                                                                           \
		size_t appended_ = (count);                                                                            \
		if (appended_) {                                                                                       \
			vec_reserve(vec, (vec)->len + appended_);                                                      \
			memcpy((vec)->items + (vec)->len, (source), appended_ * vec_item_size(vec));                   \
			(vec)->len += appended_;                                                                       \
		}                                                                                                      \
	} while (0)

/* Sets the length. New items are zeroed. */
#define vec_resize(vec, count)                                                                                         \
	do {                                                                                                           \
		size_t resized_ = (count);                                                                             \
		vec_reserve(vec, resized_);                                                                            \
		if (resized_ > (vec)->len)                                                                             \
			memset((vec)->items + (vec)->len, 0, (resized_ - (vec)->len) * vec_item_size(vec));            \
		(vec)->len = resized_;                                                                                 \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->len - 1])
#define vec_each(item, vec)                                                                                            \
	for (__typeof__(*(vec)->items) *item = (vec)->items; (item) && (item) < (vec)->items + (vec)->len; (item)++)
#define vec_sort(vec, compare) ((vec)->len ? qsort((vec)->items, (vec)->len, vec_item_size(vec), compare) : (void)0)
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (void)((vec)->len = (vec)->capacity = 0))

/* The result that qsort wants, for two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

static inline void vec_free_at(void *vec)
{
	void *items;

	memcpy(&items, vec, sizeof(items));
	free(items);
}
