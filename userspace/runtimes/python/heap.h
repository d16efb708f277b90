/* Dicts, attributes and modules in the heap of an untrusted process, which may be changing them. */
#pragma once

#include "runtimes/memory.h"
#include "runtimes/python/interpreter.h"

struct heap {
	const struct memory *memory;
	const struct python_layout *layout;
	const struct python_objects *at;
	size_t *compared; /* keys so far, which bounds the time that a hostile heap can take */
};

#define HEAP_MOST_COMPARED (1 << 18)

/* A dict's entries. `values` is 0 unless those are kept apart, as an instance's are. */
struct items {
	uint64_t first_key, stride, count, values;
};

static inline uint64_t heap_word(const struct heap *heap, uint64_t address)
{
	return memory_number(heap->memory, address, 8);
}

struct items heap_items(const struct heap *heap, uint64_t dict);
struct items heap_attributes(const struct heap *heap, uint64_t object);
/* The globals of a module; none if the interpreter has not imported it. */
struct items heap_module(const struct heap *heap, uint64_t interpreter, const char *name);
uint64_t heap_value_at(const struct heap *heap, const struct items *items, uint64_t i);
/* The value, or 0. */
uint64_t heap_find(const struct heap *heap, struct items items, const char *name);
/* 0 unless it is a positive integer of one digit, as every thread's ID is. */
uint32_t heap_small_integer(const struct heap *heap, uint64_t object);
