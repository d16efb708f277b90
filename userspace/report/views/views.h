/* What the views share. A view is a row struct, a table of columns and a function that fills the rows. */
#pragma once

#include "report/costs.h"
#include "report/report.h"

struct report {
	const struct profile *profile;
	const struct report_options *options;
	struct document *document;
	int metric;
	struct functions *functions;
	struct labels labels; /* of the functions */
	struct meter *meter;
	struct cost whole; /* of all samples */
	struct cost_vec costs; /* see report_costs() */
};

#define AUTO_REPORT CLEANUP(report_deinit) struct report

/* Gives the document its unit, total and features. */
struct report report_init(const struct profile *profile, const struct report_options *options,
			  struct document *document);
void report_deinit(struct report *report);
/* The cost of each function, measured when it is first asked for. */
const struct cost_vec *report_costs(struct report *report);
/* How many of `count` rows --top leaves, when the view's default is `usual`. */
size_t report_limit(const struct report *report, size_t count, size_t usual);
/* "self time", "total bytes". */
const char *report_weight_name(const struct report *report, const char *adjective);
/* "1.20 s (12.0%)". */
const char *report_weight_text(const struct report *report, double weight);
/* "12 more functions: --top 0 shows all.", or NULL if all are shown. */
const char *report_more(const struct report *report, size_t shown, size_t count);
float report_heat(const struct report *report, double weight);

/* The unit as JSON names it. */
const char *heading_unit_name(const struct profile *profile, int metric, const char *name);
/* What was recorded and how much of it there is. */
void heading_add_totals(struct report *report);
/* Notes on lost samples and broken stacks, if there are any. */
void heading_add_warnings(struct report *report);
/* The profile's own notes. */
void heading_add_notes(struct report *report);

typedef struct error *view(struct report *report);

view view_threads;
view view_inclusive;
view view_callers;
view view_call_graph;
view view_stacks;
view view_tree;
view view_histogram;
view view_activity;

/* For the first `count` rows, of functions: gives each that has no name the nearest named caller under which most of
 * its total lies. */
void unnamed_find_callers(struct report *report, struct cost *rows, size_t count);

/* The innermost frame from `waiter` outwards that is the program's own or a runtime's lock, or `waiter` if there is
 * none. */
size_t sites_find_caller(const struct profile *profile, struct stack stack, size_t waiter);

/* The parts of the default view. Those after the first add nothing to a profile that lacks their subject. */
void view_top(struct report *report);
void view_counted(struct report *report);
void view_waits(struct report *report);
void view_wakers(struct report *report);
void view_allocations(struct report *report);
void view_arguments(struct report *report);
/* NULL stands for the built-in categories. */
void view_categories(struct report *report, const struct category_set *set);

/* For rows that are, or begin with, a struct cost. */
#define COST(field) offsetof(struct cost, field)
// clang-format off
#define WAIT_COLUMNS(detail) \
	{ "waits", "Waits", COLUMN_COUNT, COST(waits), .needs = HAS_WAITS }, \
	{ "wait_mean", "Mean wait", COLUMN_TIME, COST(wait_time), COST(waits), HAS_WAITS, detail }, \
	{ "wait_stddev", "Std dev", COLUMN_TIME, COST(wait_deviation), 0, HAS_WAITS, detail }, \
	{ "wait_max", "Max", COLUMN_TIME, COST(wait_max), 0, HAS_WAITS, detail }
#define SIZE_COLUMNS(detail) \
	{ "bytes", "Allocated", COLUMN_BYTES, COST(bytes), .needs = HAS_BYTES }, \
	{ "allocations", "Allocs", COLUMN_COUNT, COST(allocations), 0, HAS_SIZES, detail }, \
	{ "size_mean", "Mean size", COLUMN_BYTES, COST(bytes), COST(allocations), HAS_SIZES, detail }, \
	{ "size_stddev", "Std dev", COLUMN_BYTES, COST(size_deviation), 0, HAS_SIZES, detail }
#define SPLIT_COLUMNS \
	{ "user", "User", COLUMN_WEIGHT, COST(user), .shown_with = SHOW_SPLIT }, \
	{ "kernel", "Kernel", COLUMN_WEIGHT, COST(kernel), .shown_with = SHOW_SPLIT }, \
	{ "waiting", "Waiting", COLUMN_WEIGHT, COST(waiting), .shown_with = SHOW_SPLIT }
// clang-format on
/* Programs find the name first, and people last, where its length disturbs nothing. */
// clang-format off
#define NAME_KEY \
	{ "name", NULL, COLUMN_NAME }
#define NAME_COLUMNS \
	{ NULL, "Function", COLUMN_NAME }, \
	{ "location", "Location", COLUMN_LOCATION }
// clang-format on

extern const struct column cost_columns[];
