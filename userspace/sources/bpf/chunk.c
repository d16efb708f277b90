#include "sources/bpf/chunk.h"

#include "base/memory.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

static bool share_with_bpf(struct chunk *chunk, uint32_t number)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE | BPF_F_INNER_MAP);
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "unwind_tables", sizeof(uint32_t), sizeof(uint64_t),
					    (uint32_t)chunk->capacity, &options);
	size_t size = chunk->capacity * sizeof(uint64_t);
	void *words = map < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (words == MAP_FAILED)
		return false;
	chunk->words = words;
	if (bpf_map_update_elem(chunk->index, &number, &map, BPF_ANY) == 0)
		chunk->number = number;
	return true;
}

struct chunk *chunk_create(int index, uint32_t number, size_t capacity)
{
	struct chunk *chunk = mem_alloc(sizeof(*chunk));

	*chunk = (struct chunk){ .references = 1, .index = index, .capacity = capacity };
	if (index >= 0 && share_with_bpf(chunk, number))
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
		bpf_map_delete_elem(chunk->index, &chunk->number);
	munmap(chunk->words, chunk->capacity * sizeof(uint64_t));
	free(chunk);
}
