/* The memory of an untrusted process, which may be changing it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
