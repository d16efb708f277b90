/* A BPF array that holds the unwind tables of one or more files, mapped so that the host reads the same memory.
 *
 * Adding a map to BPF's index makes the kernel wait for an RCU grace period, so small tables share a chunk. Numbers are
 * never used again: a mapping that still names an evicted chunk finds nothing, and takes the copy path. */
#pragma once

#include "capture/mirror.h"

struct chunk {
	atomic_uint references;
	uint32_t number;
	const struct mirror *mirror;
	uint64_t *words;
	size_t capacity, used; /* in words */
};

/* Without a mirror, or if the kernel refuses, only the host can see the chunk, and its number is 0. */
struct chunk *chunk_create(const struct mirror *mirror, uint32_t number, size_t capacity);
/* `unlist` takes it out of the index, which is slow, and needless when the index is about to go. NULL-safe. */
void chunk_release(struct chunk *chunk, bool unlist);
