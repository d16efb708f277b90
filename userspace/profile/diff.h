/* Lays profiles over each other, so that two sides can be compared stack by stack. A side is the mean of its runs. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The first two metrics of a diff's profile, in this order. */
enum diff_side { DIFF_BEFORE, DIFF_AFTER, DIFF_SIDES };
#define METRIC_BEFORE "before"
#define METRIC_AFTER "after"

struct diff_input {
	const char *name;
	enum diff_side side;
	struct profile *profile;
	double unfiltered; /* samples that it had before any filter, or 0 */
};
struct diff_input_vec VEC(struct diff_input);

struct diff_run {
	enum diff_side side;
	int metric; /* in the diff's profile: its side's, if it is alone there */
	double total;
	double samples; /* how many random ones stand behind the total; 0 if it is exact or unknown */
	bool is_timer; /* a clock took them, so their number is not by chance alone */
	double total_variance; /* of that number */
};

struct diff {
	/* Values are as they were measured, and the default metric is the second. A function has one frame for both
	 * sides, though its line or its binary's folder changed between them. Threads have only names. */
	struct profile *profile;
	string_id metric; /* the name of what was compared */
	struct VEC(struct diff_run) runs;
	size_t run_count[DIFF_SIDES];
	double total[DIFF_SIDES]; /* the mean of the runs' */
	double samples[DIFF_SIDES]; /* the sum of the runs' */
	double scale; /* what a value from before is multiplied by to compare it: total after / total before, or 1 */
	bool absolute;
};

/* Each side has at least one input, and those from before come first. With `absolute`, the totals are not normalized.
 * The error names units that cannot be compared. */
MUST_USE struct error *diff_create(const struct diff_input *inputs, size_t count, bool absolute, struct diff **diff);
/* The same for one profile with METRIC_BEFORE and METRIC_AFTER, as two-count folded stacks give. NULL if it is not one.
 */
struct diff *diff_from_two_counts(struct profile *profile, bool absolute);
void diff_destroy(struct diff *diff);
DEFINE_AUTO(diff)

/* The change between two measured values, in points of the total before (which, normalized, is the total after). */
double diff_points(const struct diff *diff, double before, double after);
