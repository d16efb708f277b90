/* Reading a profile's timeline, and keeping its promise after threads or profiles were merged. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Puts each thread's ticks in time order. It is quick when they already are. */
void timeline_restore_order(struct profile *profile);
/* Fails for a profile that has samples and no timeline. */
MUST_USE struct error *timeline_require(const struct profile *profile);

/* A profile's ticks, seen as stretches of time. It refers to the profile. */
struct timeline {
	const struct profile *profile;
	double *time_per_weight; /* for each sample; 0 where ticks are moments, as events are */
	bool *is_wait; /* for each sample */
	double end; /* of the recording, or of a tick that begins after it */
};

#define AUTO_TIMELINE CLEANUP(timeline_deinit) struct timeline

struct timeline timeline_init(const struct profile *profile);
void timeline_deinit(struct timeline *timeline);

static inline double tick_length(const struct timeline *timeline, const struct tick *tick)
{
	return tick->weight > 0 ? tick->weight * timeline->time_per_weight[tick->sample] : 0;
}

/* The part of a tick, 0 to 1, that lies between two times. */
double tick_part(const struct timeline *timeline, const struct tick *tick, double from, double to);
/* The weight of the waits, or of the other ticks, in each of `count` bins that are `width` long. The last bin also has
 * what comes after it. The caller frees them. */
double *timeline_bins(const struct timeline *timeline, bool of_waits, double width, size_t count);
