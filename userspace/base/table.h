/* The one hash table: keys and values of fixed sizes, stored densely.
 *
 * Keys are compared as bytes, so a struct that serves as one must have no padding. Entries are numbered 0 to len - 1
 * in the order of insertion, except that a removal moves the last entry into the gap. Insertion and removal
 * invalidate pointers to keys and values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
	uint32_t hash;
	uint32_t entry; /* the entry's number plus 1; 0 is a free slot */
};

/* Doubles them. The interner has such slots too. */
void table_slots_grow(struct table_slot **old, size_t *old_count);

struct table {
	size_t key_size, value_size;
	size_t len, capacity;
	char *keys, *values;
	struct table_slot *slots;
	size_t slot_count;
};

/* An empty table: `struct table t = TABLE(uint64_t, struct thing *);` */
#define TABLE(key_type, value_type) ((struct table){ .key_size = sizeof(key_type), .value_size = sizeof(value_type) })
#define TABLE_OF_KEYS(key_type) ((struct table){ .key_size = sizeof(key_type) })
#define AUTO_TABLE __attribute__((cleanup(table_deinit)))
#define TABLE_ABSENT UINT32_MAX

/* Frees the memory and leaves an empty table that can be used again. */
void table_deinit(struct table *table);

/* The number of the entry for `key`, or TABLE_ABSENT. */
uint32_t table_index(const struct table *table, const void *key);
/* The number of the entry for `key`, added with a zeroed value if need be. `added` may be NULL. */
uint32_t table_insert(struct table *table, const void *key, bool *added);
bool table_remove(struct table *table, const void *key);

static inline const void *table_key(const struct table *table, size_t index)
{
	return table->keys + index * table->key_size;
}

static inline void *table_value(const struct table *table, size_t index)
{
	return table->values + index * table->value_size;
}

/* The value for `key`, or NULL. */
static inline void *table_get(const struct table *table, const void *key)
{
	uint32_t index = table_index(table, key);

	return index == TABLE_ABSENT ? NULL : table_value(table, index);
}

/* The value for `key`, zeroed if it is new. `added` may be NULL. */
static inline void *table_put(struct table *table, const void *key, bool *added)
{
	uint32_t index = table_insert(table, key, added);

	return table_value(table, index);
}
