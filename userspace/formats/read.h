/* Reads a profile of any format that flametap knows, which it tells by the content. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

#include <stdio.h>

struct read_request {
	/* The metric that the user chose, or NULL. It picks among the events of `perf script`. */
	const char *metric;
	/* Called with what the user should hear, such as skipped lines. May be NULL. */
	void (*warn)(const void *context, const char *message);
	const void *context;
	bool addresses; /* keep them. Without, a function's samples are merged as they are read. */
	bool times; /* make a timeline where the file has no cheaper way to give one, as perf.data has not */
	/* One that is tried first, for a format that needs more than this folder knows; or NULL. */
	const struct reader *other_reader;
	const void *other_options;
};

/* The caller owns the profile. No value in it is negative. An error gives the place, the cause and the remedy. */
MUST_USE struct error *read_profile(FILE *file, const struct read_request *request, struct profile **out);
