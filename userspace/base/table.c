#include "base/table.h"

#include "base/hash.h"
#include "base/memory.h"

struct table_slot {
	uint32_t hash;
	uint32_t entry; /* the entry's number plus 1; 0 is a free slot */
};

void table_deinit(struct table *table)
{
	free(table->keys);
	free(table->values);
	free(table->slots);
	*table = (struct table){ .key_size = table->key_size, .value_size = table->value_size };
}

static uint32_t hash_key(const struct table *table, const void *key)
{
	return (uint32_t)hash_bytes(hash_secret(), key, table->key_size);
}

/* The slot that holds `key`, or the free one where it belongs. */
static struct table_slot *probe(const struct table *table, const void *key, uint32_t hash)
{
	size_t mask = table->slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct table_slot *slot = &table->slots[at];

		if (!slot->entry ||
		    (slot->hash == hash && memcmp(table_key(table, slot->entry - 1), key, table->key_size) == 0))
			return slot;
	}
}

/* Like a vector and an interner, a table is still sound if an allocation fails: see mem_insure(). */
static void grow(struct table *table)
{
	size_t count = table->slot_count ? table->slot_count * 2 : 16;

	if (count > UINT32_MAX)
		mem_exhausted();
	table->keys = mem_resize(table->keys, count / 4 * 3, table->key_size);
	table->values = mem_resize(table->values, table->value_size ? count / 4 * 3 : 0, table->value_size);
	struct table_slot *slots = mem_array(count, sizeof(*slots));
	for (size_t i = 0; i < table->slot_count; i++) {
		if (!table->slots[i].entry)
			continue;
		size_t at = table->slots[i].hash & (count - 1);
		while (slots[at].entry)
			at = (at + 1) & (count - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
	table->capacity = count / 4 * 3;
}

uint32_t table_index(const struct table *table, const void *key)
{
	return table->len ? probe(table, key, hash_key(table, key))->entry - 1 : TABLE_ABSENT;
}

uint32_t table_insert(struct table *table, const void *key, bool *added)
{
	uint32_t hash = hash_key(table, key);
	struct table_slot *slot = table->slots ? probe(table, key, hash) : NULL;
	bool is_new = !slot || !slot->entry;

	if (added)
		*added = is_new;
	if (!is_new)
		return slot->entry - 1;
	if (!slot || table->len == table->capacity) {
		grow(table);
		slot = probe(table, key, hash);
	}
	memcpy(table->keys + table->len * table->key_size, key, table->key_size);
	memset(table_value(table, table->len), 0, table->value_size);
	*slot = (struct table_slot){ hash, (uint32_t)++table->len };
	return slot->entry - 1;
}

/* Linear probing needs no tombstones if the slots after a gap move back into it. */
static void close_gap(struct table *table, size_t gap)
{
	size_t mask = table->slot_count - 1;

	for (size_t at = (gap + 1) & mask; table->slots[at].entry; at = (at + 1) & mask) {
		if (((at - table->slots[at].hash) & mask) >= ((at - gap) & mask)) {
			table->slots[gap] = table->slots[at];
			gap = at;
		}
	}
	table->slots[gap].entry = 0;
}

bool table_remove(struct table *table, const void *key)
{
	if (!table->len)
		return false;
	struct table_slot *slot = probe(table, key, hash_key(table, key));
	if (!slot->entry)
		return false;
	size_t index = slot->entry - 1;
	size_t last = --table->len;
	close_gap(table, (size_t)(slot - table->slots));
	if (index != last) {
		const void *moved = table_key(table, last);

		probe(table, moved, hash_key(table, moved))->entry = (uint32_t)index + 1;
		memcpy(table->keys + index * table->key_size, moved, table->key_size);
		memcpy(table_value(table, index), table_value(table, last), table->value_size);
	}
	return true;
}
