/* The view of a diff: which functions changed most. */
#pragma once

#include "profile/diff.h"
#include "report/document.h"

struct changes_options {
	const char *names[DIFF_SIDES]; /* of the files */
	uint64_t top; /* rows in each table; 0 for all */
	double fail_above; /* points, or below 0 for no limit */
	bool significant; /* only a change beyond noise can pass that limit */
};

/* Fills an empty document, which refers to the diff. Returns a sentence of the document's on the function that grew
 * most if any grew by more than `fail_above`, and otherwise NULL. */
const char *changes_build(const struct diff *diff, const struct changes_options *options, struct document *document);
