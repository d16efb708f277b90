#include "profile/timeline.h"

#include "profile/functions.h"

#include <math.h>

static int compare_ticks(const void *left, const void *right)
{
	const struct tick *a = left;
	const struct tick *b = right;

	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->sample, b->sample);
}

void timeline_restore_order(struct profile *profile)
{
	AUTO_FREE uint64_t *latest = mem_array(profile->threads.len, sizeof(*latest));

	vec_each (tick, &profile->timeline) {
		uint32_t thread = profile_sample(profile, tick->sample)->thread;

		if (tick->at < latest[thread]) {
			vec_sort(&profile->timeline, compare_ticks);
			return;
		}
		latest[thread] = tick->at;
	}
}

struct error *timeline_require(const struct profile *profile)
{
	if (profile->timeline.len || !profile->samples.len)
		return NULL;
	return error_new("the profile has no timeline: record with --timeline, into a .json file");
}

struct timeline timeline_init(const struct profile *profile)
{
	struct timeline timeline = { profile, mem_array(profile->samples.len, sizeof(double)),
				     mem_array(profile->samples.len, sizeof(bool)), (double)profile->info.duration };
	AUTO_FREE bool *frame_is_wait = mem_array(profile->frames.len, sizeof(bool));
	int weight = profile_default_metric(profile);
	bool is_timed = weight >= 0 && profile->metrics.items[weight].unit == UNIT_NANOSECONDS;
	int time = is_timed ? weight : profile_find_metric(profile, METRIC_TIME);

	for (uint32_t i = 0; i < profile->frames.len; i++)
		frame_is_wait[i] = profile_frame_is_wait(profile, i);
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		struct stack stack = profile_stack(profile, profile_sample(profile, i)->stack);
		double whole = profile_value(profile, i, weight);

		timeline.time_per_weight[i] = whole > 0 ? fmax(0, profile_value(profile, i, time) / whole) : 0;
		for (size_t level = 0; level < stack.depth; level++)
			timeline.is_wait[i] |= frame_is_wait[stack.frames[level]];
	}
	vec_each (tick, &profile->timeline) {
		if (tick->at >= profile->info.duration)
			timeline.end = fmax(timeline.end, (double)tick->at + fmax(1, tick_length(&timeline, tick)));
	}
	timeline.end = fmin(timeline.end, 0x1p63);
	return timeline;
}

void timeline_deinit(struct timeline *timeline)
{
	free(timeline->time_per_weight);
	free(timeline->is_wait);
}

double tick_part(const struct timeline *timeline, const struct tick *tick, double from, double to)
{
	double start = (double)tick->at;
	double length = tick_length(timeline, tick);

	if (start >= from && start < to && start + length <= to)
		return 1;
	return length > 0 ? fmax(0, fmin(start + length, to) - fmax(start, from)) / length : 0;
}

double *timeline_bins(const struct timeline *timeline, bool of_waits, double width, size_t count)
{
	double *bins = mem_array(count, sizeof(*bins));
	/* A long tick adds to many bins by changing, at its two ends, what each of them gets. */
	AUTO_FREE double *steps = mem_array(count + 1, sizeof(*steps));
	double last_bin = (double)(count - 1);
	double level = 0;

	vec_each (tick, &timeline->profile->timeline) {
		double from = (double)tick->at / width;
		double length = tick_length(timeline, tick) / width;
		size_t first = (size_t)fmin(from, last_bin);
		size_t last = (size_t)fmin(from + length, last_bin);

		if (timeline->is_wait[tick->sample] != of_waits)
			continue;
		if (first == last) {
			bins[first] += tick->weight;
			continue;
		}
		bins[first] += tick->weight * ((double)first + 1 - from) / length;
		bins[last] += tick->weight * (from + length - (double)last) / length;
		if (last == first + 1)
			continue;
		steps[first + 1] += tick->weight / length;
		steps[last] -= tick->weight / length;
	}
	for (size_t i = 0; i < count; i++) {
		level += steps[i];
		bins[i] += level > 1e-3 || level < -1e-3 ? level : 0;
	}
	return bins;
}
