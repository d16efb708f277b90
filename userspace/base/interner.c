#include "base/interner.h"

#include "base/hash.h"
#include "base/memory.h"

enum { FIRST_BLOCK = 1024, LARGEST_BLOCK = 1 << 20 };

void interner_deinit(struct interner *interner)
{
	vec_each (block, &interner->blocks)
		free(*block);
	vec_free(&interner->blocks);
	vec_free(&interner->runs);
	table_deinit(&interner->hashes);
	*interner = (struct interner){ 0 };
}

static const void *store(struct interner *interner, const void *bytes, size_t size)
{
	size_t needed = (size + 4) & ~(size_t)3;

	if (needed > interner->block_size - interner->block_used) {
		size_t next = interner->block_size ? interner->block_size * 2 : FIRST_BLOCK;

		next = next > LARGEST_BLOCK ? LARGEST_BLOCK : next;
		next = needed > next ? needed : next;
		vec_push(&interner->blocks, mem_resize(NULL, next, 1));
		interner->block_size = next;
		interner->block_used = 0;
	}
	char *copy = vec_last(&interner->blocks) + interner->block_used;
	interner->block_used += needed;
	memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

/* Two runs with one hash take consecutive keys. On return `key` is the run's own, or the first free one. */
static uint32_t look_up(const struct interner *interner, const void *bytes, size_t size, uint64_t *key)
{
	for (*key = hash_bytes(hash_secret(), bytes, size);; ++*key) {
		uint32_t index = table_index(&interner->hashes, key);

		if (index == TABLE_ABSENT)
			return INTERNER_ABSENT;
		const struct interned *run = &interner->runs.items[index];
		if (run->size == size && memcmp(run->bytes, bytes, size) == 0)
			return index + 1;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	uint64_t key;

	return size ? look_up(interner, bytes, size, &key) : 0;
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
	uint64_t key;

	if (!size)
		return 0;
	uint32_t id = look_up(interner, bytes, size, &key);
	if (id != INTERNER_ABSENT)
		return id;
	interner->hashes.key_size = sizeof(key);
	const void *copy = store(interner, bytes, size);
	vec_reserve(&interner->runs, interner->runs.len + 1);
	id = table_insert(&interner->hashes, &key, NULL) + 1;
	vec_push(&interner->runs, { copy, size });
	return id;
}
