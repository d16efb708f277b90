/* Lays two profiles over each other, so that they can be compared stack by stack. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The two metrics of a diff's profile, in this order. */
enum diff_side { DIFF_BEFORE, DIFF_AFTER, DIFF_SIDES };
#define METRIC_BEFORE "before"
#define METRIC_AFTER "after"

struct diff {
	/* Values are as they were measured, and the default metric is the second. A function has one frame for both
	 * sides, though its line or its binary's folder changed between them. Threads have only a process name. */
	struct profile *profile;
	string_id metric; /* the name of what was compared */
	double total[DIFF_SIDES];
	double samples[DIFF_SIDES]; /* how many random samples stand behind each total; 0 if it is exact or unknown */
	double scale; /* what a value from before is multiplied by to compare it: total after / total before, or 1 */
	bool absolute;
};

/* With `absolute`, the totals are not normalized. The error names units that cannot be compared. */
MUST_USE struct error *diff_create(const struct profile *before, const struct profile *after, bool absolute,
				   struct diff **diff);
/* The same for one profile with METRIC_BEFORE and METRIC_AFTER, as two-count folded stacks give. NULL if it is not one.
 */
struct diff *diff_from_two_counts(const struct profile *profile, bool absolute);
void diff_destroy(struct diff *diff);
DEFINE_AUTO(diff)

/* The change between two measured values, in points of the total before (which, normalized, is the total after). */
double diff_points(const struct diff *diff, double before, double after);
/* True if sampling alone would often give a change of that size. */
bool diff_is_noise(const struct diff *diff, double before, double after);
