/* The options that narrow and regroup a profile, shared by the commands that take one.
 *
 * `record` lists the grouping table alone. The others list them all, through FILTER_OPTION_GROUPS. */
#pragma once

#include "cli/span.h"
#include "profile/diff.h"
#include "profile/filter.h"
#include "profile/group.h"

struct grouping_arguments {
	enum grouping group_by;
	const char *metric;
};

struct filter_arguments {
	struct filter filter;
	struct span_arguments span;
	struct grouping_arguments grouping;
};

extern const struct option_row grouping_option_rows[]; /* for a struct grouping_arguments */
extern const struct option_row filter_option_rows[]; /* for a struct filter */

/* Three rows of a command's groups, for the struct filter_arguments at `offset`. */
// clang-format off
#define FILTER_OPTION_GROUPS(offset) \
	{ "Filters", filter_option_rows, (offset) + offsetof(struct filter_arguments, filter) }, \
	{ "Filters", span_option_rows, (offset) + offsetof(struct filter_arguments, span) }, \
	{ "Filters", grouping_option_rows, (offset) + offsetof(struct filter_arguments, grouping) }
// clang-format on

/* Each of these may replace the profiles, which stay usable after an error. */

/* It fails only for a --metric that the profile lacks, and has then still grouped it. */
MUST_USE struct error *grouping_apply(const struct grouping_arguments *arguments, struct profile **profile);
/* Filters, then groups. A note in the profile says how much was dropped. */
MUST_USE struct error *filters_apply(const struct filter_arguments *arguments, struct profile **profile);
/* The same for runs that will be compared: a filter need only match in one. */
MUST_USE struct error *filters_apply_to_runs(const struct filter_arguments *arguments, struct diff_input_vec *runs);
