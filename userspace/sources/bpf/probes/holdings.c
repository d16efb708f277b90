#include "sources/bpf/probes/holdings.h"

#include "base/text.h"

#include <bpf/bpf.h>
#include <errno.h>

enum { BATCH = 1024 };

struct region {
	uint64_t start, end;
	struct count_key key;
};
struct region_vec VEC(struct region);

struct holdings {
	const struct program *program;
	struct table owners; /* -> struct region_vec, sorted and disjoint */
	size_t regions;
	struct table left; /* struct count_key -> the bytes, as a double, that processes had when they ended */
	struct total unheld, unreturned;
	uint64_t lost;
};

struct holdings *holdings_create(const struct program *program)
{
	struct holdings holdings = { program, TABLE(uint64_t, struct region_vec), 0, TABLE(struct count_key, double) };

	return mem_copy(&holdings, sizeof(holdings));
}

void holdings_destroy(struct holdings *holdings)
{
	if (!holdings)
		return;
	for (size_t i = 0; i < holdings->owners.len; i++)
		vec_free_at(table_value(&holdings->owners, i));
	table_deinit(&holdings->owners);
	table_deinit(&holdings->left);
	free(holdings);
}

static struct region pages_of(uint64_t address, uint64_t size)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);

	return (struct region){ address, address % page ? address : (address + size + page - 1) & -page };
}

/* Takes a range out, and puts it in again as a region of its own if `is_held`. Returns whether any of it was held. */
static bool replace(struct holdings *holdings, struct region_vec *regions, struct region range, bool is_held)
{
	struct region pieces[3];
	size_t first = 0, count = 0;

	if (range.end <= range.start)
		return false;
	for (size_t above = regions->len; first < above;) {
		size_t middle = (first + above) / 2;

		if (regions->items[middle].end > range.start)
			above = middle;
		else
			first = middle + 1;
	}
	size_t end = first, rest;
	while (end < regions->len && regions->items[end].start < range.end)
		end++;
	if (end > first && regions->items[first].start < range.start)
		pieces[count++] =
			(struct region){ regions->items[first].start, range.start, regions->items[first].key };
	if (is_held)
		pieces[count++] = range;
	if (end > first && regions->items[end - 1].end > range.end)
		pieces[count++] =
			(struct region){ range.end, regions->items[end - 1].end, regions->items[end - 1].key };
	rest = regions->len - end;
	vec_reserve(regions, first + count + rest);
	memmove(regions->items + first + count, regions->items + end, rest * sizeof(*pieces));
	memcpy(regions->items + first, pieces, count * sizeof(*pieces));
	regions->len = first + count + rest;
	holdings->regions += count - (end - first);
	return end > first;
}

static void change_mappings(struct holdings *holdings, const struct holding_record *record)
{
	struct region_vec *regions = table_put(&holdings->owners, &record->header.id, NULL);
	struct region range = pages_of(record->address, record->size);
	bool is_held = record->change == HOLDING_MAPPED ||
		       replace(holdings, regions, pages_of(record->old_address, record->old_size), false);
	bool has_room = holdings->regions < holdings->program->held_limit;

	if (record->change == HOLDING_UNMAPPED)
		return;
	range.key = record->key;
	replace(holdings, regions, range, is_held && has_room);
	if (is_held && !has_room) {
		holdings->unheld.count++;
		holdings->unheld.weight += record->size;
	}
}

static void leave(struct holdings *holdings, const struct count_key *key, uint64_t bytes)
{
	*(double *)table_put(&holdings->left, key, NULL) += (double)bytes;
}

static void end_owner(struct holdings *holdings, const struct holding_record *record)
{
	struct region_vec *regions = table_put(&holdings->owners, &record->header.id, NULL);

	for (size_t i = 0; record->change == HOLDING_EXITED && i < regions->len; i++)
		leave(holdings, &regions->items[i].key, regions->items[i].end - regions->items[i].start);
	holdings->regions -= regions->len;
	vec_free(regions);
	table_remove(&holdings->owners, &record->header.id);
}

static void add_held(struct window *window, const struct count_key *key, double bytes)
{
	sums_add(table_put(&window->counts, key, NULL), &(struct sums){ 1, bytes });
}

/* `ended` has the enum holding_change of owners. Their blocks are taken out of the table. */
static void count_blocks(struct holdings *holdings, struct window *window, const struct table *ended)
{
	const struct program *program = holdings->program;
	AUTO_FREE struct held_key *keys = mem_array(BATCH, sizeof(*keys));
	AUTO_FREE struct held_block *blocks = mem_array(BATCH, sizeof(*blocks));
	uint64_t position = 0;
	bool is_first = true;

	/* The last batch comes with ENOENT. */
	for (int result = 0; result == 0; is_first = false) {
		uint32_t count = BATCH;

		result = bpf_map_lookup_batch(program->held_blocks, is_first ? NULL : &position, &position, keys,
					      blocks, &count, NULL);
		for (uint32_t i = 0; i < count && (result == 0 || result == -ENOENT); i++) {
			const uint64_t *end = table_get(ended, &keys[i].owner);

			if (!end && blocks[i].window <= window->number)
				add_held(window, &blocks[i].key, (double)blocks[i].weight);
			if (end && *end == HOLDING_EXITED)
				leave(holdings, &blocks[i].key, blocks[i].weight);
			if (end && bpf_map_delete_elem(program->held_blocks, &keys[i]) == 0)
				__atomic_fetch_sub(&program->control->held_blocks, 1, __ATOMIC_RELAXED);
		}
	}
}

void holdings_count(struct holdings *holdings, struct window *window)
{
	AUTO_TABLE struct table ended = TABLE(uint64_t, uint64_t);

	vec_each (record, &window->holdings) {
		if (record->change < HOLDING_EXITED) {
			change_mappings(holdings, record);
			continue;
		}
		end_owner(holdings, record);
		*(uint64_t *)table_put(&ended, &record->header.id, NULL) = record->change;
	}
	count_blocks(holdings, window, &ended);
	for (size_t i = 0; i < holdings->owners.len; i++) {
		vec_each (region, (const struct region_vec *)table_value(&holdings->owners, i))
			add_held(window, &region->key, (double)(region->end - region->start));
	}
	for (size_t i = 0; i < holdings->left.len; i++)
		add_held(window, table_key(&holdings->left, i), *(const double *)table_value(&holdings->left, i));
	total_add(&holdings->unheld, &window->totals.unheld);
	total_add(&holdings->unreturned, &window->totals.unreturned);
	holdings->lost += window->totals.lost_holdings;
}

static void note_unfollowed(struct profile *profile, const struct total *total, const char *cause)
{
	if (!total->count)
		return;
	AUTO_FREE char *note =
		mem_printf("%s allocations, which stand for %s, %s. They may be held too.",
			   text_count((double)total->count).text, text_bytes((double)total->weight).text, cause);
	profile_add_once(profile, &profile->info.notes, note);
	profile_add_once(profile, &profile->info.lower_bounds, METRIC_HELD);
}

void holdings_close_profile(struct holdings *holdings, struct profile *profile)
{
	note_unfollowed(profile, &holdings->unheld, "found the table of held memory full");
	note_unfollowed(profile, &holdings->unreturned, "threw an exception or were not seen to return");
	if (holdings->lost) {
		AUTO_FREE char *note =
			mem_printf("The ring buffer had no room for %s changes of mappings, so what mmap "
				   "holds may be too high or too low.",
				   text_count((double)holdings->lost).text);

		profile_add_once(profile, &profile->info.notes, note);
	}
	table_deinit(&holdings->left);
}
