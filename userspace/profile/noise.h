/* Whether chance explains a change between the sides of a diff. */
#pragma once

#include "profile/diff.h"

/* Three standard errors. With two, a table of 20 unchanged functions would usually show one as changed. */
#define NOISE_USUAL_CHANCE 0.00135

/* Fills in a run's `samples`, `is_timer` and `total_variance`, for one of its profile's metrics. */
void noise_describe(const struct diff_input *input, const char *metric, struct diff_run *run);
/* `values` has one for each run. Returns how often equal sides would differ this much in this direction: by the spread
 * between runs where a side has several, and otherwise by sampling alone. It is 0 if the values are exact. */
double noise_chance(const struct diff *diff, const double *values);
