#include "capture/tables/chunk.h"

#include "base/memory.h"

#include <sys/mman.h>

struct chunk *chunk_create(const struct mirror *mirror, uint32_t number, size_t capacity)
{
	struct chunk *chunk = mem_alloc(sizeof(*chunk));

	*chunk = (struct chunk){ .references = 1, .mirror = mirror, .capacity = capacity };
	chunk->words = mirror ? mirror->share_chunk(mirror->context, number, capacity) : NULL;
	chunk->number = chunk->words ? number : 0;
	if (chunk->words)
		return chunk;
	chunk->words =
		mmap(NULL, capacity * sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (chunk->words == MAP_FAILED)
		mem_exhausted();
	return chunk;
}

void chunk_release(struct chunk *chunk, bool unlist)
{
	if (!chunk || --chunk->references)
		return;
	if (unlist && chunk->number)
		chunk->mirror->unlist_chunk(chunk->mirror->context, chunk->number);
	munmap(chunk->words, chunk->capacity * sizeof(uint64_t));
	free(chunk);
}
