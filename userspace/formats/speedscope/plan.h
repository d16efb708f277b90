/* What goes where in a speedscope file: the order of threads, the numbers of frames, and each thread's entries. */
#pragma once

#include "profile/profile.h"

#define PLAN_NONE UINT32_MAX

/* `repeats` equal items of a profile's `samples` and `weights`. */
struct planned_run {
	uint32_t sample, repeats;
	double weight;
};

struct planned_thread {
	uint32_t thread;
	double weight;
	struct u32_vec samples;
	struct u32_vec ticks; /* positions in the timeline */
	struct VEC(struct planned_run) runs;
};

struct planned_sample {
	uint32_t row; /* its position in its thread's `samples` */
	uint32_t entry; /* the position of an entry with its stack, or PLAN_NONE if it has no weight */
	double tick_weight;
};

struct speedscope_plan {
	int metric;
	struct VEC(struct planned_thread) threads; /* heaviest first */
	struct VEC(struct planned_sample) samples;
	struct u32_vec frames; /* the profile's frames that the file lists */
	/* The position there of each frame in use. A function's interpreted tier shares its compiled tier's. */
	struct u32_vec frame_positions;
};

void speedscope_plan_init(struct speedscope_plan *plan, const struct profile *profile, bool compact);
void speedscope_plan_deinit(struct speedscope_plan *plan);
