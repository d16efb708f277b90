#include "formats/tracks/schedule.h"

#include "formats/info/info.h"
#include "profile/functions.h"

/* Past the kernel's highest. */
#define FIRST_SPARE_TID (1U << 22)

struct ordering {
	const struct profile *profile;
	const uint32_t *function_of_frame;
};

static int by_stack(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	struct stack a = profile_stack(ordering->profile, profile_sample(ordering->profile, *(uint32_t *)left)->stack);
	struct stack b = profile_stack(ordering->profile, profile_sample(ordering->profile, *(uint32_t *)right)->stack);

	for (size_t level = 0; level < a.depth && level < b.depth; level++) {
		uint32_t first = ordering->function_of_frame[a.frames[level]];
		uint32_t second = ordering->function_of_frame[b.frames[level]];

		if (first != second)
			return COMPARE(first, second);
		if (a.frames[level] != b.frames[level])
			return COMPARE(a.frames[level], b.frames[level]);
	}
	return COMPARE(a.depth, b.depth);
}

static int by_weight(const void *left, const void *right)
{
	const struct lane *a = left;
	const struct lane *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->thread, b->thread);
}

/* The lanes are still in the order of their threads. */
static void add_ticks(struct schedule *schedule)
{
	const struct profile *profile = schedule->profile;
	AUTO_FREE double *covered = mem_array(profile->samples.len, sizeof(*covered));
	size_t count = schedule->is_timed ? profile->timeline.len : 0;

	for (size_t i = 0; i < count; i++) {
		const struct tick *tick = &profile->timeline.items[i];

		covered[tick->sample] += tick->weight > 0 ? tick->weight : 0;
	}
	for (size_t i = 0; i < count; i++) {
		struct tick tick = profile->timeline.items[i];
		double value = profile_value(profile, tick.sample, schedule->metric);

		if (tick.weight > 0 && covered[tick.sample] != value)
			tick.weight = tick.weight / covered[tick.sample] * value;
		if (tick.weight > 0)
			vec_push(&schedule->lanes.items[profile_sample(profile, tick.sample)->thread].ticks, tick);
	}
	vec_each (lane, &schedule->lanes) {
		vec_each (sample, &lane->samples) {
			double value = profile_value(profile, *sample, schedule->metric);

			if (covered[*sample] == 0 && value > 0)
				vec_push(&lane->ticks,
					 { lane->ticks.len ? vec_last(&lane->ticks).at : 0, value, *sample });
		}
	}
}

static void choose_tids(struct schedule *schedule)
{
	AUTO_TABLE struct table taken = TABLE_OF_KEYS(uint32_t);
	uint32_t spare = FIRST_SPARE_TID;

	vec_each (lane, &schedule->lanes) {
		lane->tid = schedule_thread(schedule, lane).tid;
		while (!lane->tid || table_index(&taken, &lane->tid) != TABLE_ABSENT)
			lane->tid = spare++;
		table_insert(&taken, &lane->tid, NULL);
	}
}

struct schedule schedule_init(const struct profile *profile, bool wants_times)
{
	struct schedule schedule = { profile, profile_default_metric(profile) };
	AUTO(functions) functions = functions_create(profile);
	struct ordering ordering = { profile, functions->of_frame };
	size_t kept = 0;

	schedule.unit = schedule.metric < 0 ? UNIT_COUNT : profile->metrics.items[schedule.metric].unit;
	schedule.is_timed = wants_times && profile->timeline.len;
	vec_resize(&schedule.lanes, profile->threads.len ? profile->threads.len : 1);
	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct lane *lane = &schedule.lanes.items[profile_sample(profile, sample)->thread];

		lane->thread = profile_sample(profile, sample)->thread;
		lane->weight += profile_value(profile, sample, schedule.metric);
		vec_push(&lane->samples, sample);
	}
	vec_each (lane, &schedule.lanes) {
		if (lane->samples.len)
			qsort_r(lane->samples.items, lane->samples.len, sizeof(uint32_t), by_stack, &ordering);
	}
	add_ticks(&schedule);
	vec_each (lane, &schedule.lanes) {
		if (lane->samples.len)
			schedule.lanes.items[kept++] = *lane;
	}
	schedule.lanes.len = kept ? kept : 1;
	vec_sort(&schedule.lanes, by_weight);
	choose_tids(&schedule);
	return schedule;
}

void schedule_deinit(struct schedule *schedule)
{
	vec_each (lane, &schedule->lanes) {
		vec_free(&lane->samples);
		vec_free(&lane->ticks);
	}
	vec_free(&schedule->lanes);
}

struct thread schedule_thread(const struct schedule *schedule, const struct lane *lane)
{
	return lane->samples.len ? *profile_thread(schedule->profile, lane->thread) : (struct thread){ 0 };
}

const char *schedule_process_name(const struct schedule *schedule, const struct lane *lane)
{
	string_id name = schedule_thread(schedule, lane).process;

	name = name ? name : schedule->profile->info.target;
	return name ? profile_string(schedule->profile, name) : "Process";
}

const char *schedule_thread_name(const struct schedule *schedule, const struct lane *lane)
{
	struct thread thread = schedule_thread(schedule, lane);
	string_id name = thread.name ? thread.name : thread.label ? thread.label : thread.process;

	return name ? profile_string(schedule->profile, name) : "All threads";
}

void schedule_write_rows(const struct schedule *schedule, const struct lane *lane, const uint32_t *nodes,
			 struct json *json)
{
	const struct profile *profile = schedule->profile;
	struct thread thread = schedule_thread(schedule, lane);

	info_write_thread(json, profile, &thread);
	json_open(json, "stacks", '[');
	vec_each (sample, &lane->samples)
		json_uint(json, NULL, nodes[profile_sample(profile, *sample)->stack]);
	json_close(json, ']');
	json_open(json, "values", '[');
	vec_each (sample, &lane->samples) {
		for (int metric = 0; metric < (int)profile->metrics.len; metric++)
			json_number(json, NULL, profile_value(profile, *sample, metric));
	}
	json_close(json, ']');
}
