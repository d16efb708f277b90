/* The views of a profile. Each adds sheets to a document, which report/render.h gives a format. */
#pragma once

#include "report/category_set.h"
#include "report/labels.h"

/* For `top` and `depth`: each view has a default of its own. 0 means all. */
#define REPORT_DEFAULT UINT64_MAX

enum report_sort { SORT_BY_SELF, SORT_BY_TOTAL };

struct report_options {
	/* The views. Any number may be chosen; with none, or with categories alone, the top functions are shown. */
	bool list_threads, full, tree, histogram, activity;
	struct string_vec inclusive; /* names, or lists of them with commas */
	const char *callers, *call_graph;
	const struct category_set *categories;

	uint64_t top, depth;
	enum report_sort sort;
	enum subject by;
	double threshold; /* percent of the parent */
	bool invert, split, no_categories;
	double input_samples; /* before any filter */
	double origin; /* where in the recording the profile begins, in nanoseconds */
};

// clang-format off
#define REPORT_DEFAULT_OPTIONS \
	{ .top = REPORT_DEFAULT, .depth = REPORT_DEFAULT, .threshold = 1 }
// clang-format on

/* Fills an empty document, which refers to the profile and the options. It fails for a function that is not there. */
MUST_USE struct error *report_build(const struct profile *profile, const struct report_options *options,
				    struct document *document);
