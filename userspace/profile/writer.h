/* What every writer of a profile has in common, in formats/ and in flame/. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

struct flame_options {
	const char *title; /* or NULL */
	bool icicle, invert;
	double min_width; /* pixels; 0 for the default */
};

struct write_options {
	bool compact; /* speedscope: one entry for each distinct stack */
	bool annotate; /* folded: _[k], _[j] and _[i] */
	bool lines; /* folded: "name (file:line)" for a frame that has an executing line */
	struct flame_options flame;
	const struct listings *listings; /* html: the source to embed, or NULL */
};

/* Writes a profile that is already filtered and grouped, weighed by profile_default_metric(). */
typedef void profile_writer(const struct profile *profile, const struct write_options *options, struct output *out);
