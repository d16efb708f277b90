#include "base/table.h"

#include "base/hash.h"
#include "base/memory.h"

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

/* Keys are short, and nearly always equal once their hashes are. */
static inline bool is_same(const char *a, const char *b, size_t size)
{
	for (; size >= 8; a += 8, b += 8, size -= 8) {
		if (memcmp(a, b, 8) != 0)
			return false;
	}
	return size == 4 ? memcmp(a, b, 4) == 0 : !size || memcmp(a, b, size) == 0;
}

/* The slot that holds `key`, or the free one where it belongs. */
static inline struct table_slot *probe(const struct table *table, const void *key, uint32_t hash)
{
	size_t mask = table->slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct table_slot *slot = &table->slots[at];

		if (!slot->entry ||
		    (slot->hash == hash && is_same(table_key(table, slot->entry - 1), key, table->key_size)))
			return slot;
	}
}

static size_t table_slots_next(size_t count)
{
	if (count > UINT32_MAX / 2)
		mem_exhausted();
	return count ? count * 2 : 16;
}

void table_slots_grow(struct table_slot **old, size_t *old_count)
{
	size_t count = table_slots_next(*old_count);
	struct table_slot *slots = mem_array(count, sizeof(*slots));

	for (size_t i = 0; i < *old_count; i++) {
		if (!(*old)[i].entry)
			continue;
		size_t at = (*old)[i].hash & (count - 1);
		while (slots[at].entry)
			at = (at + 1) & (count - 1);
		slots[at] = (*old)[i];
	}
	free(*old);
	*old = slots;
	*old_count = count;
}

/* Like a vector and an interner, a table is still sound if an allocation fails: see mem_insure(). */
static void grow(struct table *table)
{
	size_t capacity = table_slots_next(table->slot_count) / 4 * 3;

	table->keys = mem_resize(table->keys, capacity, table->key_size);
	table->values = mem_resize(table->values, table->value_size ? capacity : 0, table->value_size);
	table_slots_grow(&table->slots, &table->slot_count);
	table->capacity = capacity;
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
