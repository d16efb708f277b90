/* A profile as one track of ticks for each thread: what the formats with a time axis are written from. */
#pragma once

#include "base/json.h"
#include "profile/profile.h"

#define SCHEDULE_UNTIMED "The time axis is not real time: the stacks of each thread lie end to end."

struct lane {
	uint32_t thread;
	uint32_t tid; /* the thread's own if no heavier lane has it. Viewers merge or refuse lanes that share one. */
	double weight;
	struct u32_vec samples;
	struct VEC(struct tick) ticks; /* in time order. Those of a sample add up to its weight, and none is 0. */
};

struct schedule {
	const struct profile *profile;
	int metric;
	enum unit unit;
	bool is_timed; /* if not, each sample is one tick at time 0, in the order of a flame graph */
	struct VEC(struct lane) lanes; /* heaviest first; at least one */
};

#define AUTO_SCHEDULE CLEANUP(schedule_deinit) struct schedule

/* Without `wants_times`, the timeline is not used. */
struct schedule schedule_init(const struct profile *profile, bool wants_times);
void schedule_deinit(struct schedule *schedule);

struct thread schedule_thread(const struct schedule *schedule, const struct lane *lane);
/* These are never "". */
const char *schedule_process_name(const struct schedule *schedule, const struct lane *lane);
const char *schedule_thread_name(const struct schedule *schedule, const struct lane *lane);

/* Writes what track_rules read into an object that is open: the thread, and all values of each of its stacks.
 * `nodes` has, for each of the profile's stacks, the number of its node plus 1, or 0 if it is empty. */
void schedule_write_rows(const struct schedule *schedule, const struct lane *lane, const uint32_t *nodes,
			 struct json *json);

/* The key of a table that holds stacks as a tree. */
struct path_node {
	uint32_t parent; /* its number plus 1, or 0 */
	uint32_t frame;
};
