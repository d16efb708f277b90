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
	free(interner->slots);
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

/* The slot that holds the run, or the free one where it belongs. */
static inline struct table_slot *probe(const struct interner *interner, const void *bytes, size_t size, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		struct table_slot *slot = &interner->slots[at & (interner->slot_count - 1)];

		if (!slot->entry)
			return slot;
		const struct interned *run = &interner->runs.items[slot->entry - 1];
		if (slot->hash == hash && run->size == size && memcmp(run->bytes, bytes, size) == 0)
			return slot;
	}
}

uint32_t interner_find(const struct interner *interner, const void *bytes, size_t size)
{
	if (!size || !interner->slots)
		return size ? INTERNER_ABSENT : 0;
	return probe(interner, bytes, size, (uint32_t)hash_bytes(hash_secret(), bytes, size))->entry ?: INTERNER_ABSENT;
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
	if (!size)
		return 0;
	if (interner->runs.len >= interner->slot_count / 4 * 3)
		table_slots_grow(&interner->slots, &interner->slot_count);
	uint32_t hash = (uint32_t)hash_bytes(hash_secret(), bytes, size);
	struct table_slot *slot = probe(interner, bytes, size, hash);
	if (!slot->entry) {
		vec_push(&interner->runs, { store(interner, bytes, size), size });
		*slot = (struct table_slot){ hash, (uint32_t)interner->runs.len };
	}
	return slot->entry;
}
