/* Reading V8's heap, in which the collector may be moving things. What cannot be read is 0. */
#pragma once

#include "base/cursor.h"
#include "bpf/abi/unwind.h"
#include "runtimes/memory.h"

struct v8_heap {
	const struct memory *memory;
	const struct v8_process *layout;
};

static inline uint64_t heap_word(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
	return memory_number(heap->memory, object - 1 + (uint64_t)offset, sizeof(uint64_t));
}

static inline uint64_t heap_field(const struct v8_heap *heap, uint64_t object, enum v8_field field)
{
	return heap_word(heap, object, heap->layout->at[field]);
}

/* The type of an object, or -1. */
int heap_type(const struct v8_heap *heap, uint64_t object);

static inline bool heap_is(const struct v8_heap *heap, uint64_t object, enum v8_field type)
{
	return heap_type(heap, object) == heap->layout->at[type];
}

/* An element of an array of objects; a weak one as if it were not. */
uint64_t heap_element(const struct v8_heap *heap, uint64_t array, int64_t index);
/* Appends the content of an array of bytes. */
bool heap_bytes(const struct v8_heap *heap, uint64_t array, struct byte_vec *bytes);
/* False if those are not the bytes of the array that had this head. */
bool heap_bytes_match(const struct v8_heap *heap, const struct byte_vec *bytes, const struct v8_head *head);

/* Takes a string piece by piece. */
typedef void heap_text_taker(void *context, const void *units, size_t count, bool is_wide);
/* False if the object is no string, cannot all be read, or is longer than `limit`. */
bool heap_string_each(const struct v8_heap *heap, uint64_t string, uint32_t limit, heap_text_taker *take,
		      void *context);
/* UTF-8, cut short if it is long; "" for an object that is no string; NULL if it cannot be read. The caller frees it.
 */
char *heap_name(const struct v8_heap *heap, uint64_t string);
