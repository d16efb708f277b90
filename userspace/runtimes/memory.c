#include "runtimes/memory.h"

#include <string.h>

static bool read_cached(void *context, uint64_t address, void *to, size_t size)
{
	struct memory_cache *cache = context;
	uint64_t line = address / MEMORY_LINE, at = address % MEMORY_LINE, slot = line % MEMORY_LINES;

	if (at + size > MEMORY_LINE)
		return memory_read(cache->source, address, to, size);
	if (cache->tags[slot] != line + 1) {
		if (!memory_read(cache->source, address - at, cache->lines[slot], MEMORY_LINE))
			return memory_read(cache->source, address, to, size);
		cache->tags[slot] = line + 1;
	}
	memcpy(to, cache->lines[slot] + at, size);
	return true;
}

const struct memory *memory_cache_init(struct memory_cache *cache, const struct memory *source)
{
	memset(cache->tags, 0, sizeof(cache->tags));
	cache->source = source;
	cache->reader = (struct memory){ read_cached, cache };
	return &cache->reader;
}

size_t memory_read_some(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	size_t in_line = MEMORY_LINE - address % MEMORY_LINE;

	if (memory_read(memory, address, to, size))
		return size;
	return in_line < size && memory_read(memory, address, to, in_line) ? in_line : 0;
}

char *memory_string(const struct memory *memory, uint64_t address, char *to, size_t size)
{
	to[memory_read_some(memory, address, to, size - 1)] = 0;
	return to;
}

bool memory_append(const struct memory *memory, uint64_t address, uint64_t size, size_t limit, struct byte_vec *bytes)
{
	if (size > limit)
		return false;
	vec_reserve(bytes, bytes->len + size);
	if (size && !memory_read(memory, address, bytes->items + bytes->len, size))
		return false;
	bytes->len += size;
	return true;
}
