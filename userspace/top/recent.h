/* The samples of the last while, in a few slices of time, so that the old ones can be let go. */
#pragma once

#include "profile/profile.h"

struct slice {
	struct profile *profile;
	uint64_t began;
};

/* Set `span`, in nanoseconds, and zero the rest. */
struct recent {
	uint64_t span;
	struct VEC(struct slice) slices; /* oldest first */
};

/* The profile to which the samples of this moment are added. It drops the slices that have passed out of the span. */
struct profile *recent_current(struct recent *recent, uint64_t now);
/* All of it as one profile, which the caller owns. It covers the span, and up to a fifth more. */
NEVER_NULL struct profile *recent_merge(const struct recent *recent);
/* Forgets everything. The recent can be used again. */
void recent_clear(struct recent *recent);
