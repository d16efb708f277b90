#include "sources/bpf/probes/totals.h"

#include <math.h>

static void add_distribution(struct distribution *distribution, const struct probe_totals *totals)
{
	distribution->count += (double)totals->calls;
	distribution->sum += (double)((__int128)totals->sum[1] * (1LL << 32) + totals->sum[0]);
	for (int limb = 0; limb < (int)ARRAY_LEN(totals->squares); limb++)
		distribution->sum_of_squares += ldexp((double)totals->squares[limb], 32 * limb);
	for (size_t bucket = 0; bucket < DISTRIBUTION_BUCKETS; bucket++)
		distribution->buckets[bucket] += (double)totals->buckets[bucket];
}

void probe_totals_enter(const struct probe_counter_vec *counters, const struct window *window,
			struct symbolizer *symbolizer, const struct ledger *ledger)
{
	double with_stack[MAX_PROBES] = { 0 };
	AUTO_VEC struct u32_vec frames = { 0 };

	for (size_t i = 0; i < window->counts.len; i++) {
		const struct count_key *key = table_key(&window->counts, i);

		if (key->kind == COUNT_CALL && key->probe < MAX_PROBES)
			with_stack[key->probe] += ((const struct sums *)table_value(&window->counts, i))->count;
	}
	for (size_t i = 0; i < window->probes.len && i < counters->len; i++) {
		const struct probe_counter *counter = &counters->items[i];
		const struct probe_totals *totals = &window->probes.items[i];
		struct sums rest = { (double)totals->calls - with_stack[i] };

		if (rest.count <= 0)
			continue;
		frames.len = 0;
		if (counter->site.role == PROBE_COUNT)
			vec_push(&frames, ledger_loss_marker(ledger, "no room for the stack"));
		size_t function = frames.len;
		symbolizer_user(symbolizer, counter->file, counter->site.offset, ledger->profile, &frames);
		frames.len = function + 1;
		if (counter->site.role == PROBE_COUNT)
			ledger_enter(ledger, ledger_stand_in(ledger, "[lost]"), &frames, COUNT_CALL, &rest);
		else
			add_distribution(
				profile_add_distribution(ledger->profile, frames.items[0], counter->site.argument),
				totals);
	}
}

static bool is_near_probe(const struct probe_counter_vec *counters, const struct location *location)
{
	enum { LONGEST_INSTRUCTION = 15 };

	vec_each (counter, counters) {
		if (location->kind == LOCATION_FILE && location->file == counter->file &&
		    location->address - counter->site.offset <= LONGEST_INSTRUCTION)
			return true;
	}
	return false;
}

void probe_totals_find_skid(const struct probe_counter_vec *counters, struct window *window)
{
	enum { MOST_SKID_NS = 3000 };
	AUTO_TABLE struct table times = TABLE(uint32_t, double);

	for (size_t i = 0; i < window->counts.len; i++) {
		const struct count_key *key = table_key(&window->counts, i);
		const struct raw_stack *user = table_get(&window->stacks, &key->user_stack);

		if (key->kind != COUNT_EVENT || key->kernel_stack || !user || !user->locations)
			continue;
		const uint32_t *leaf = window_path(window, user).frames;
		if (is_near_probe(counters, window_location(window, *leaf)))
			*(double *)table_put(&times, leaf, NULL) +=
				((const struct sums *)table_value(&window->counts, i))->weight;
	}
	for (size_t i = 0; i < times.len; i++) {
		if (*(double *)table_value(&times, i) <= (double)window->totals.probe_hits * MOST_SKID_NS)
			table_insert(&window->probe_skid, table_key(&times, i), NULL);
	}
}
