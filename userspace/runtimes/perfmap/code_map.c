/* Addresses are divided into buckets at four scales. An entry is listed at the finest scale whose buckets are at least
 * its size, so in one bucket or two. Adding is then constant in time, and nothing needs sorting as the file grows. */
#include "runtimes/perfmap/code_map.h"

enum { FINEST_SHIFT = 10, SHIFT_STEP = 6, COARSEST_SHIFT = 28 };
/* Bounds the cost of a look-up in a file that lists one address millions of times. */
enum { MOST_VISITS = 8192 };
/* Threads may write their entries a little out of the order of their times. */
#define MOST_DISORDER (100 * NS_PER_MS)

struct code_link {
	uint32_t entry;
	uint32_t older; /* one more than the number of a link, or 0 */
};

struct match {
	const struct code_entry *before, *during, *after;
	bool varies; /* among those during */
};

void code_map_init(struct code_map *map)
{
	*map = (struct code_map){ .most_bytes = SIZE_MAX, .buckets = TABLE(uint64_t, uint32_t) };
}

void code_map_deinit(struct code_map *map)
{
	vec_free(&map->entries);
	vec_free(&map->links);
	interner_deinit(&map->names);
	table_deinit(&map->buckets);
}

size_t code_map_bytes(const struct code_map *map)
{
	enum { HASHED_ITEM = 48 };

	return map->entries.capacity * sizeof(struct code_entry) + map->links.capacity * sizeof(struct code_link) +
	       (map->buckets.len + interner_count(&map->names)) * HASHED_ITEM + map->name_bytes;
}

static uint64_t bucket_of(uint64_t address, unsigned shift)
{
	return (address >> shift << shift) | shift;
}

static void link_newest(struct code_map *map, uint64_t bucket)
{
	uint32_t *newest = table_put(&map->buckets, &bucket, NULL);

	vec_push(&map->links, (struct code_link){ .entry = (uint32_t)map->entries.len - 1, .older = *newest });
	*newest = (uint32_t)map->links.len;
}

static uint32_t add_name(struct code_map *map, const char *name, size_t length)
{
	size_t count = interner_count(&map->names);

	if (length > CODE_MAP_LONGEST_NAME)
		length = CODE_MAP_LONGEST_NAME;
	uint32_t id = interner_add(&map->names, name, length);
	if (id == count)
		map->name_bytes += length;
	return id;
}

static bool is_wanted(const struct code_map *map, uint64_t start, uint64_t size)
{
	uint64_t first = start >> CODE_MAP_REGION_SHIFT, last = (start + size - 1) >> CODE_MAP_REGION_SHIFT;

	return !map->regions || last > first + 1 || table_index(map->regions, &first) != TABLE_ABSENT ||
	       (last != first && table_index(map->regions, &last) != TABLE_ABSENT);
}

void code_map_add(struct code_map *map, uint64_t start, uint64_t size, struct interval announced, const char *name,
		  size_t length)
{
	unsigned shift = FINEST_SHIFT;

	if (map->full || !size || size > 1ULL << COARSEST_SHIFT || start > UINT64_MAX - size || !length ||
	    !is_wanted(map, start, size))
		return;
	if (code_map_bytes(map) > map->most_bytes) {
		code_map_deinit(map);
		code_map_init(map);
		map->full = true;
		return;
	}
	vec_push(&map->entries, (struct code_entry){ start, announced, (uint32_t)size, add_name(map, name, length) });
	while (size > 1ULL << shift)
		shift += SHIFT_STEP;
	uint64_t first = bucket_of(start, shift), last = bucket_of(start + size - 1, shift);
	link_newest(map, first);
	if (last != first)
		link_newest(map, last);
}

static bool is_dated(const struct code_entry *entry)
{
	return entry->announced.from == entry->announced.until;
}

static bool is_newer(const struct code_entry *entry, const struct code_entry *other)
{
	if (is_dated(entry) && is_dated(other) && entry->announced.from != other->announced.from)
		return entry->announced.from > other->announced.from;
	return entry > other;
}

/* False if the bucket is too long to tell. */
static bool search_bucket(const struct code_map *map, uint64_t bucket, uint64_t address, struct interval when,
			  struct match *match)
{
	const uint32_t *newest = table_get(&map->buckets, &bucket);
	uint32_t link = newest ? *newest : 0;
	const struct code_entry *found = NULL;

	for (int visits = 0; link && visits < MOST_VISITS; visits++, link = map->links.items[link - 1].older) {
		const struct code_entry *entry = &map->entries.items[map->links.items[link - 1].entry];

		if (found && (!is_dated(found) || entry->announced.until + MOST_DISORDER < found->announced.from))
			break;
		if (address - entry->start >= entry->size)
			continue;
		if (entry->announced.until <= when.from) {
			found = found ?: entry;
			if (!match->before || is_newer(entry, match->before))
				match->before = entry;
		} else if (entry->announced.from <= when.until) {
			match->varies |= match->during && match->during->name != entry->name;
			match->during = entry;
		} else if (!match->after || is_newer(match->after, entry)) {
			match->after = entry;
		}
	}
	return found || !link;
}

const char *code_map_find(const struct code_map *map, uint64_t address, struct interval when, bool *varies)
{
	struct match match = { 0 };

	*varies = true;
	for (unsigned shift = FINEST_SHIFT; shift <= COARSEST_SHIFT; shift += SHIFT_STEP) {
		if (!search_bucket(map, bucket_of(address, shift), address, when, &match))
			return NULL;
	}
	*varies = match.varies || (match.before && match.during && match.before->name != match.during->name);
	const struct code_entry *entry = match.before ?: match.during ?: match.after;
	return entry && !*varies ? interner_string(&map->names, entry->name) : NULL;
}
