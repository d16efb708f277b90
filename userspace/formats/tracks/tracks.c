#include "formats/tracks/tracks.h"

#include "profile/timeline.h"

#include <math.h>

const struct json_rule track_rules[] = {
	{ "stacks", JSON_INDICES, offsetof(struct track_rows, stacks) },
	{ "values", JSON_NUMBERS, offsetof(struct track_rows, values) },
	{ NULL, JSON_INCLUDE, offsetof(struct track_rows, thread), info_thread_rules },
	{ 0 },
};

/* Our own files may hold any profile, however well its stacks share their nodes. */
static struct error *count_frames(struct reading *reading, size_t count, bool is_ours)
{
	if (!is_ours || reading->implied_frames > LIMIT_STORED_FRAMES)
		return reading_imply_frames(reading, count);
	reading->implied_frames += count;
	return NULL;
}

struct error *paths_stack(struct reading *reading, struct paths *paths, uint32_t node, bool is_ours, uint32_t *stack)
{
	if (node > paths->nodes.len)
		return error_new("stack %u is used, but there are only %zu: export the profile again", node - 1,
				 paths->nodes.len);
	vec_resize(&paths->stacks, paths->nodes.len + 1);
	if (node && !paths->stacks.items[node]) {
		paths->scratch.len = 0;
		for (uint32_t at = node; at; at = paths->nodes.items[at - 1].parent) {
			TRY(reading_check_depth(paths->scratch.len + 1));
			vec_push(&paths->scratch, paths->nodes.items[at - 1].frame);
		}
		TRY(count_frames(reading, paths->scratch.len, is_ours));
		reading_reverse(&paths->scratch);
		TRY(reading_add_stack(reading, &reading->profile->stacks, &paths->scratch, &paths->stacks.items[node]));
	}
	*stack = paths->stacks.items[node];
	return NULL;
}

void paths_deinit(struct paths *paths)
{
	vec_free(&paths->nodes);
	vec_free(&paths->stacks);
	vec_free(&paths->scratch);
}

/* The weight of one stack of one track, by its ticks and by its rows. */
struct balance {
	double ticks, rows, slack;
};

static struct balance *balance_of(struct table *balances, size_t track, uint32_t stack)
{
	return table_put(balances, &(struct sample){ (uint32_t)track, stack }, NULL);
}

/* Turns the rows' nodes into stacks. False if another program has changed the ticks, and not the rows with them. */
static bool rows_agree(struct reading *reading, struct tracks *tracks, struct paths *paths, struct table *balances)
{
	size_t width = tracks->info.metrics.len;
	size_t metric = info_weighing_metric(reading->profile, &tracks->info);

	vec_each (track, &tracks->list) {
		struct track_rows *rows = &track->rows;
		size_t number = (size_t)(track - tracks->list.items);

		if (rows->values.len != rows->stacks.len * width)
			return false;
		for (size_t row = 0; row < rows->stacks.len; row++) {
			uint32_t *stack = &rows->stacks.items[row];
			AUTO_FREE struct error *error = paths_stack(reading, paths, *stack, true, stack);

			if (error)
				return false;
			struct balance *balance = balance_of(balances, number, *stack);
			balance->rows += width ? rows->values.items[row * width + metric] : 0;
			balance->slack += tracks->slack;
		}
		vec_each (tick, &track->ticks)
			balance_of(balances, number, tick->sample)->ticks += tick->weight;
	}
	for (size_t i = 0; i < balances->len; i++) {
		const struct balance *balance = table_value(balances, i);

		if (fabs(balance->ticks - balance->rows) > balance->slack + balance->rows * 1e-9 + 1e-300)
			return false;
	}
	return true;
}

static void enter_rows(struct profile *profile, struct tracks *tracks, struct table *balances)
{
	info_take(profile, &tracks->info);
	vec_each (track, &tracks->list) {
		const double *value = track->rows.values.items;

		if (!track->rows.stacks.len)
			continue;
		struct thread fields = info_take_thread(&track->rows.thread);
		uint32_t thread = profile_add_thread(profile, &fields);
		vec_each (stack, &track->rows.stacks) {
			uint32_t sample = profile_add_sample(profile, thread, *stack);

			for (int metric = 0; metric < (int)profile->metrics.len; metric++)
				profile_add_value(profile, sample, metric, *value++);
		}
		for (size_t i = 0; tracks->is_timed && i < track->ticks.len; i++) {
			struct tick tick = track->ticks.items[i];
			const struct balance *balance =
				balance_of(balances, (size_t)(track - tracks->list.items), tick.sample);

			if (balance->rows > 0)
				vec_push(&profile->timeline, { tick.at, tick.weight / balance->ticks * balance->rows,
							       profile_add_sample(profile, thread, tick.sample) });
		}
	}
}

static void enter_ticks(struct reading *reading, const struct tracks *tracks)
{
	static const char *const names[] = { METRIC_SAMPLES, METRIC_TIME, METRIC_BYTES };
	struct profile *profile = reading->profile;
	int first = -1;
	bool is_mixed = false;

	vec_each (track, &tracks->list) {
		if (!track->ticks.len)
			continue;
		uint32_t thread = profile_add_thread(profile, &track->thread);
		int own = profile_add_metric(profile, names[track->unit], track->unit);
		bool counts_time = track->unit == UNIT_COUNT && tracks->period > 0;
		int metric = counts_time ? profile_add_metric(profile, METRIC_TIME, UNIT_NANOSECONDS) : own;

		first = first < 0 ? metric : first;
		is_mixed |= metric != first;
		vec_each (tick, &track->ticks) {
			uint32_t sample = profile_add_sample(profile, thread, tick->sample);
			double weight = counts_time ? tick->weight * tracks->period : tick->weight;

			profile_add_value(profile, sample, metric, weight);
			if (counts_time) {
				profile_add_value(profile, sample, own, tick->weight);
				profile->info.period = tracks->period;
			}
			if (tracks->is_timed)
				vec_push(&profile->timeline, { tick->at, weight, sample });
		}
	}
	if (first >= 0)
		profile->info.default_metric = profile->metrics.items[first].name;
	if (!is_mixed)
		return;
	vec_free(&profile->timeline);
	reading_warn(reading, "its threads have different units: the first's is used, and --metric picks another");
}

/* Other programs' times count from anywhere. */
static void start_at_first_tick(struct profile *profile)
{
	uint64_t first = UINT64_MAX;
	bool is_time = profile_default_metric(profile) == profile_find_metric(profile, METRIC_TIME);

	vec_each (tick, &profile->timeline)
		first = tick->at < first ? tick->at : first;
	vec_each (tick, &profile->timeline) {
		tick->at -= first;
		uint64_t end = tick->at + (is_time ? track_time(tick->weight) : 0);
		profile->info.duration = end > profile->info.duration ? end : profile->info.duration;
	}
	if (profile->timeline.len && profile->info.start_time)
		profile->info.start_time += first;
}

struct error *tracks_enter(struct reading *reading, struct tracks *tracks, struct paths *paths)
{
	AUTO_TABLE struct table balances = TABLE(struct sample, struct balance);
	bool is_ours = tracks->info.version >= 1;

	if (is_ours && rows_agree(reading, tracks, paths, &balances)) {
		enter_rows(reading->profile, tracks, &balances);
	} else {
		if (is_ours)
			reading_warn(
				reading,
				"its samples were changed after flametap wrote it, so only their weights are read");
		enter_ticks(reading, tracks);
		start_at_first_tick(reading->profile);
	}
	timeline_restore_order(reading->profile);
	return NULL;
}

void track_rows_deinit(struct track_rows *rows)
{
	vec_free(&rows->stacks);
	vec_free(&rows->values);
}

void tracks_deinit(struct tracks *tracks)
{
	vec_each (track, &tracks->list) {
		vec_free(&track->ticks);
		track_rows_deinit(&track->rows);
	}
	vec_free(&tracks->list);
	info_fields_deinit(&tracks->info);
}
