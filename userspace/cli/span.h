/* --from and --to. */
#pragma once

#include "cli/options.h"
#include "profile/profile.h"

struct span_arguments {
	const char *from, *to;
};

extern const struct option_row span_option_rows[];

static inline bool span_is_given(const struct span_arguments *arguments)
{
	return arguments->from || arguments->to;
}

/* Where the span begins, in nanoseconds from the profile's start. */
MUST_USE struct error *span_start(const struct span_arguments *arguments, const struct profile *profile, double *from);
/* May replace `*profile`, and gives it a note that names the span. */
MUST_USE struct error *span_apply(const struct span_arguments *arguments, struct profile **profile);
