#include "capture/window.h"

#include "base/hash.h"
#include "capture/hosting/codes.h"

struct window *window_create(uint32_t number)
{
	struct window *window = mem_alloc(sizeof(*window));

	window->number = number;
	window->threads = TABLE(uint64_t, struct thread_record);
	window->wakers = TABLE(uint64_t, struct waker_record);
	window->stacks = TABLE(uint64_t, struct raw_stack);
	window->locations = TABLE(struct location, uint64_t);
	window->counts = TABLE(struct count_key, struct sums);
	window->probe_skid = TABLE_OF_KEYS(uint32_t);
	return window;
}

void window_destroy(struct window *window)
{
	if (!window)
		return;
	for (size_t i = 0; i < window->locations.len; i++) {
		const struct location *location = table_key(&window->locations, i);

		if (location->kind == LOCATION_FILE)
			file_release(location->file);
		else if (location->kind == LOCATION_ANONYMOUS)
			image_release(location->image);
		else if (location->kind >= LOCATION_RUNTIME)
			code_release(location->code);
	}
	vec_each (change, &window->kernel_changes)
		free(change->name);
	table_deinit(&window->threads);
	table_deinit(&window->wakers);
	table_deinit(&window->stacks);
	table_deinit(&window->locations);
	table_deinit(&window->counts);
	table_deinit(&window->probe_skid);
	interner_deinit(&window->paths);
	vec_free(&window->ticks);
	vec_free(&window->thread_names);
	vec_free(&window->probes);
	vec_free(&window->holdings);
	vec_free(&window->kernel_changes);
	free(window);
}

uint32_t window_add_location(struct window *window, struct location location, uint64_t time)
{
	bool added;
	uint32_t number = table_insert(&window->locations, &location, &added);

	if (!added)
		return number;
	*(uint64_t *)table_value(&window->locations, number) = time;
	if (location.kind == LOCATION_FILE)
		file_retain(location.file);
	else if (location.kind == LOCATION_ANONYMOUS)
		image_retain(location.image);
	else if (location.kind >= LOCATION_RUNTIME)
		code_retain(location.code);
	return number;
}

void window_add_stack(struct window *window, uint64_t id, const struct u32_vec *locations, enum walk_end end,
		      bool was_copied)
{
	uint32_t path = interner_add(&window->paths, locations->items, locations->len * sizeof(*locations->items));

	*(struct raw_stack *)table_put(&window->stacks, &id, NULL) = (struct raw_stack){ path, end, was_copied };
}

void sums_add(struct sums *sums, const struct sums *more)
{
	sums->count += more->count;
	sums->weight += more->weight;
	sums->squares += more->squares;
	sums->allocations += more->allocations;
	if (more->longest > sums->longest)
		sums->longest = more->longest;
}

void window_add_value(struct window *window, const struct count_key *key, const struct count_value *value)
{
	struct sums sums = { (double)value->count, (double)value->weight, (double)value->squares };

	if (key->kind == COUNT_BYTES)
		sums.allocations = (double)value->allocations / ALLOCATION_SCALE;
	else
		sums.longest = (double)value->longest;
	sums_add(table_put(&window->counts, key, NULL), &sums);
}

void window_add_record(struct window *window, const struct count_record *record, bool keep_time)
{
	enum count_kind kind = record->key.kind;
	double length = (double)record->amount.length;
	struct sums sums = { (double)record->amount.count, (double)record->amount.weight };
	uint32_t entry = table_insert(&window->counts, &record->key, NULL);

	if (kind == COUNT_BYTES) {
		sums.squares = sums.weight * length;
		sums.allocations = sums.weight / length;
	} else {
		sums.squares = length * length;
		sums.longest = length;
	}
	sums_add(table_value(&window->counts, entry), &sums);
	if (keep_time && kind < COUNT_CALL && sums.weight > 0) {
		uint64_t began = record->header.time - (count_is_wait(kind) ? record->amount.weight : 0);

		vec_push(&window->ticks, { began, sums.weight, entry });
	}
}

void total_add(struct total *total, const struct total *more)
{
	total->count += more->count;
	total->weight += more->weight;
}

void window_add_totals(struct window *window, const struct side_totals *totals)
{
	window->totals.taken += totals->taken;
	window->totals.untracked_waits += totals->untracked_waits;
	window->totals.tokenless += totals->tokenless;
	window->totals.probe_hits += totals->probe_hits;
	window->totals.lost_holdings += totals->lost_holdings;
	total_add(&window->totals.unheld, &totals->unheld);
	total_add(&window->totals.unreturned, &totals->unreturned);
	total_add(&window->totals.outside, &totals->outside);
	total_add(&window->totals.short_waits, &totals->short_waits);
	for (int kind = 0; kind < COUNT_KINDS; kind++)
		total_add(&window->totals.lost[kind], &totals->lost[kind]);
}

static struct raw_stack copy_stack(struct window *window, const struct window *from, struct raw_stack stack)
{
	AUTO_VEC struct u32_vec locations = { 0 };
	struct stack path = window_path(from, &stack);

	for (size_t i = 0; i < path.depth; i++) {
		struct location location = *window_location(from, path.frames[i]);

		vec_push(&locations, window_add_location(window, location, window_location_time(from, path.frames[i])));
	}
	stack.locations = interner_add(&window->paths, locations.items, locations.len * sizeof(*locations.items));
	return stack;
}

/* A stack has an ID for each window that it came in, so `paths` has the copy of each of the previous ones, or 0. */
static void inherit_stack(struct window *window, const struct window *previous, uint32_t *paths, uint64_t id)
{
	const struct raw_stack *stack = table_get(&window->stacks, &id) ? NULL : table_get(&previous->stacks, &id);

	if (!stack)
		return;
	if (!paths[stack->locations])
		paths[stack->locations] = copy_stack(window, previous, *stack).locations;
	*(struct raw_stack *)table_put(&window->stacks, &id, NULL) =
		(struct raw_stack){ paths[stack->locations], stack->end, stack->was_copied };
}

static void inherit_key(struct window *window, const struct window *previous, uint32_t *paths,
			const struct count_key *key)
{
	const struct thread_record *thread = table_get(&previous->threads, &key->thread);

	if (thread)
		*(struct thread_record *)table_put(&window->threads, &key->thread, NULL) = *thread;
	inherit_stack(window, previous, paths, key->kernel_stack);
	inherit_stack(window, previous, paths, key->user_stack);
}

void window_inherit(struct window *window, const struct window *previous)
{
	AUTO_FREE uint32_t *paths = mem_array(interner_count(&previous->paths), sizeof(*paths));

	for (size_t i = 0; i < window->counts.len; i++) {
		const struct count_key *key = table_key(&window->counts, i);

		if (!count_is_wait(key->kind) && key->kind != COUNT_HELD)
			continue;
		inherit_key(window, previous, paths, key);
		const struct waker_record *waker = table_get(&previous->wakers, &key->waker);
		if (!waker)
			continue;
		*(struct waker_record *)table_put(&window->wakers, &key->waker, NULL) = *waker;
		inherit_key(window, previous, paths, &waker->key);
	}
}

/* The new IDs come from the content, so that what recurs in many windows is kept once. */
static uint64_t keep_stack(struct window *window, const struct window *from, uint64_t id)
{
	const struct raw_stack *stack = table_get(&from->stacks, &id);

	if (!stack)
		return id;
	struct raw_stack copy = copy_stack(window, from, *stack);
	id = (uint64_t)copy.locations << 16 | (uint64_t)copy.end << 8 | (uint64_t)copy.was_copied << 1 | 1;
	*(struct raw_stack *)table_put(&window->stacks, &id, NULL) = copy;
	return id;
}

static uint64_t keep_thread(struct window *window, const struct window *from, uint64_t id)
{
	const struct thread_record *thread = table_get(&from->threads, &id);

	if (!thread)
		return id;
	id = hash_bytes(hash_secret(), &thread->cgroup_id, sizeof(*thread) - sizeof(thread->header));
	*(struct thread_record *)table_put(&window->threads, &id, NULL) = *thread;
	return id;
}

static void keep_key(struct window *window, const struct window *from, struct count_key *key, uint64_t dated_since)
{
	if (window_moment(from, key).from < dated_since)
		key->moment = 0;
	key->thread = keep_thread(window, from, key->thread);
	key->kernel_stack = keep_stack(window, from, key->kernel_stack);
	key->user_stack = keep_stack(window, from, key->user_stack);
}

static uint64_t keep_waker(struct window *window, const struct window *from, uint64_t id, uint64_t dated_since)
{
	const struct waker_record *waker = table_get(&from->wakers, &id);

	if (!waker)
		return id;
	struct waker_record copy = *waker;
	keep_key(window, from, &copy.key, dated_since);
	id = hash_bytes(hash_secret(), &copy.key, sizeof(copy) - sizeof(copy.header));
	*(struct waker_record *)table_put(&window->wakers, &id, NULL) = copy;
	return id;
}

void window_keep(struct window *window, const struct window *from, const struct u32_vec *entries, uint64_t dated_since)
{
	AUTO_FREE uint32_t *moved = mem_array(from->counts.len, sizeof(*moved)); /* the new entry plus 1 */

	window->ended = from->ended;
	vec_each (entry, entries) {
		struct count_key key = *(const struct count_key *)table_key(&from->counts, *entry);

		keep_key(window, from, &key, dated_since);
		key.waker = keep_waker(window, from, key.waker, dated_since);
		moved[*entry] = table_insert(&window->counts, &key, NULL) + 1;
		sums_add(table_value(&window->counts, moved[*entry] - 1), table_value(&from->counts, *entry));
	}
	vec_each (tick, &from->ticks) {
		if (moved[tick->count])
			vec_push(&window->ticks, { tick->time, tick->weight, moved[tick->count] - 1 });
	}
}

size_t window_bytes(const struct window *window)
{
	enum { ENTRY = 96 };
	size_t bytes = (window->threads.len + window->wakers.len + window->stacks.len + window->locations.len +
			window->counts.len) *
		       ENTRY;

	vec_each (path, &window->paths.runs)
		bytes += path->size;
	return bytes;
}
