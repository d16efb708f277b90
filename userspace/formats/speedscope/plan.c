#include "formats/speedscope/plan.h"

#include "formats/format.h"

#include <math.h>

/* A line of text can stand for many samples of a stack, each of which is spelled out. The second bound is for stacks
 * that are deeper than any recording's. */
#define MOST_REPEATED_FRAMES 128e6
#define MOST_REPEATED_DEEP_FRAMES 8e6
#define USUAL_DEPTH_MAX 2048

/* The metric that counts entries, or -1 if the weights were not measured by the samples. */
static int counting_metric(const struct profile *profile)
{
	static const char *const unsampled[] = { METRIC_CALLS, METRIC_BYTES, METRIC_ALLOCATIONS, METRIC_HELD };
	int metric = profile_default_metric(profile);

	for (size_t i = 0; i < ARRAY_LEN(unsampled); i++) {
		if (metric == profile_find_metric(profile, unsampled[i]))
			return -1;
	}
	return profile_find_metric(profile, METRIC_SAMPLES);
}

bool speedscope_must_compact(const struct profile *profile)
{
	int counter = counting_metric(profile);
	double entries = 0;
	double repeated_frames = 0;

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		double count = fabs(profile_value(profile, i, counter));

		entries += count;
		repeated_frames +=
			fmax(count - 1, 0) * (double)profile_stack(profile, profile_sample(profile, i)->stack).depth;
	}
	bool is_deep = repeated_frames > entries * USUAL_DEPTH_MAX;
	return !(entries <= SPEEDSCOPE_MAX_ENTRIES &&
		 repeated_frames <= (is_deep ? MOST_REPEATED_DEEP_FRAMES : MOST_REPEATED_FRAMES));
}

static void place_frame(struct speedscope_plan *plan, const struct profile *profile, uint32_t frame)
{
	uint32_t *positions = plan->frame_positions.items;
	struct frame compiled = *profile_frame(profile, frame);

	if (compiled.kind == FRAME_INTERPRETED)
		compiled.kind = FRAME_JIT;
	uint32_t shown = table_index(&profile->frames, &compiled);
	if (shown == TABLE_ABSENT)
		shown = frame;
	if (positions[shown] == PLAN_NONE) {
		positions[shown] = (uint32_t)plan->frames.len;
		vec_push(&plan->frames, shown);
	}
	positions[frame] = positions[shown];
}

static void place_sample(struct speedscope_plan *plan, const struct profile *profile, uint32_t number)
{
	const struct sample *sample = profile_sample(profile, number);
	struct planned_thread *thread = &plan->threads.items[sample->thread];
	struct stack stack = profile_stack(profile, sample->stack);

	vec_push(&plan->samples, { .row = (uint32_t)thread->samples.len, .entry = PLAN_NONE });
	vec_push(&thread->samples, number);
	thread->thread = sample->thread;
	thread->weight += fmax(profile_value(profile, number, plan->metric), 0);
	for (size_t level = 0; level < stack.depth; level++) {
		if (plan->frame_positions.items[stack.frames[level]] == PLAN_NONE)
			place_frame(plan, profile, stack.frames[level]);
	}
}

static void add_run(struct speedscope_plan *plan, struct planned_thread *thread, struct planned_run run,
		    uint32_t *entries)
{
	struct planned_sample *sample = &plan->samples.items[run.sample];

	if (!(run.weight > 0))
		return;
	if (sample->entry == PLAN_NONE)
		sample->entry = *entries;
	*entries += run.repeats;
	vec_push(&thread->runs, run);
}

static void plan_entries(struct speedscope_plan *plan, const struct profile *profile, struct planned_thread *thread,
			 bool compact)
{
	int counter = compact ? -1 : counting_metric(profile);
	uint32_t entries = 0;

	for (size_t i = 0; i < thread->ticks.len && !compact; i++) {
		const struct tick *tick = &profile->timeline.items[thread->ticks.items[i]];
		double all_ticks = plan->samples.items[tick->sample].tick_weight;
		double scale = all_ticks > 0 ? profile_value(profile, tick->sample, plan->metric) / all_ticks : 0;

		add_run(plan, thread, (struct planned_run){ tick->sample, 1, tick->weight * scale }, &entries);
	}
	vec_each (sample, &thread->samples) {
		double count = profile_value(profile, *sample, counter);
		uint32_t repeats = count >= 1 && count == floor(count) ? (uint32_t)count : 1;
		double weight = profile_value(profile, *sample, plan->metric) / repeats;

		if (plan->samples.items[*sample].entry == PLAN_NONE)
			add_run(plan, thread, (struct planned_run){ *sample, repeats, weight }, &entries);
	}
}

/* Threads without samples come last. */
static int heaviest_first(const void *left, const void *right)
{
	const struct planned_thread *a = left;
	const struct planned_thread *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return !a->samples.len != !b->samples.len ? COMPARE(b->samples.len, a->samples.len)
						  : COMPARE(a->thread, b->thread);
}

void speedscope_plan_init(struct speedscope_plan *plan, const struct profile *profile, bool compact)
{
	*plan = (struct speedscope_plan){ .metric = profile_default_metric(profile) };
	vec_resize(&plan->threads, profile->threads.len);
	for (size_t i = 0; i < profile->frames.len; i++)
		vec_push(&plan->frame_positions, PLAN_NONE);
	for (uint32_t i = 0; i < profile->samples.len; i++)
		place_sample(plan, profile, i);
	for (uint32_t i = 0; i < profile->timeline.len; i++) {
		const struct tick *tick = &profile->timeline.items[i];

		vec_push(&plan->threads.items[profile_sample(profile, tick->sample)->thread].ticks, i);
		plan->samples.items[tick->sample].tick_weight += tick->weight;
	}
	vec_sort(&plan->threads, heaviest_first);
	while (plan->threads.len && !vec_last(&plan->threads).samples.len)
		plan->threads.len--;
	compact = compact || speedscope_must_compact(profile);
	vec_each (thread, &plan->threads)
		plan_entries(plan, profile, thread, compact);
}

void speedscope_plan_deinit(struct speedscope_plan *plan)
{
	vec_each (thread, &plan->threads) {
		vec_free(&thread->samples);
		vec_free(&thread->ticks);
		vec_free(&thread->runs);
	}
	vec_free(&plan->threads);
	vec_free(&plan->samples);
	vec_free(&plan->frames);
	vec_free(&plan->frame_positions);
}
