/* Narrows a profile. A filter drops samples and frames; it never changes the values of a sample that it keeps. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* A zeroed filter keeps everything. Within one list, any item may match. */
struct filter {
	struct string_vec threads; /* parts of a thread's title, in any case */
	struct u32_vec pids;
	struct string_vec focus; /* extended regular expressions: a stack is cut to begin at its outermost match */
	struct string_vec ignore; /* a sample with a match anywhere on its stack is dropped */
	bool fold_recursion; /* a run of calls that repeats itself, as in a b a b, is kept once */
	bool user_only, kernel_only; /* a sample that has none of that half is dropped */
};

bool filter_is_empty(const struct filter *filter);
/* May replace `*profile`. An item that matches nothing is an error, which suggests what to try, unless the item
 * matches in `other`: the profile that this one will be compared with, or NULL. */
MUST_USE struct error *profile_filter(struct profile **profile, const struct filter *filter,
				      const struct profile *other);
