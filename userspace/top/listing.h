/* The table that `top` shows for a profile and the user's choices. */
#pragma once

#include "report/views/views.h"

/* Names a row across refreshes, in which every number changes. It owns its strings. A NULL name stands for none. */
struct bookmark {
	char *name, *location;
};

struct choices {
	enum subject by;
	enum report_sort sort;
	struct byte_vec filter; /* text that a row's name or location must hold; ends with a NUL byte, or is empty */
	struct bookmark process; /* only this one's samples count */
	struct bookmark function; /* its callers and callees are listed instead */
};

struct listed {
	struct cost cost;
	const char *relation; /* to the open function, or NULL */
};

struct listing {
	struct profile *narrowed; /* the open process's samples, or NULL */
	struct report_options options;
	struct document document; /* has the heading; the caller adds the sheet that it wants to draw */
	struct report report;
	struct VEC(struct listed) rows;
};

extern const struct column listing_columns[];

/* It refers to the profile. */
NEVER_NULL struct listing *listing_create(const struct profile *profile, const struct choices *choices);
void listing_destroy(struct listing *listing);
/* The samples behind the rows, as a profile that the caller owns. */
NEVER_NULL struct profile *listing_extract(const struct listing *listing, const struct choices *choices);

/* A NULL label clears it. */
void bookmark_set(struct bookmark *bookmark, const struct label *label);
bool bookmark_matches(const struct bookmark *bookmark, const struct label *label);
