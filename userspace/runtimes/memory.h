/* The memory of an untrusted process, which may be changing it. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct memory {
	/* Reads all `size` bytes, or fails. */
	bool (*read)(void *context, uint64_t address, void *to, size_t size);
	void *context;
};

static inline bool memory_read(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	return memory->read(memory->context, address, to, size);
}

/* A number of `size` bytes, or 0 if it cannot be read. */
static inline uint64_t memory_number(const struct memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return memory_read(memory, address, &value, size) ? value : 0;
}

/* For something that may be shorter than `size`, with nothing mapped after it. Returns how much was read. */
size_t memory_read_some(const struct memory *memory, uint64_t address, void *to, size_t size);
/* A C string, cut to fit; "" if it cannot be read. Returns `to`. */
char *memory_string(const struct memory *memory, uint64_t address, char *to, size_t size);
/* False if `size` is over `limit`, too. */
bool memory_append(const struct memory *memory, uint64_t address, uint64_t size, size_t limit, struct byte_vec *bytes);

enum { MEMORY_LINE = 1024, MEMORY_LINES = 127 };

/* Saves the system calls of many small reads. What it has read does not change any more. */
struct memory_cache {
	struct memory reader;
	const struct memory *source;
	uint64_t tags[MEMORY_LINES];
	char lines[MEMORY_LINES][MEMORY_LINE];
};

const struct memory *memory_cache_init(struct memory_cache *cache, const struct memory *source);
