/* Keeps the sampling timer of one CPU out of step with periodic work.
 *
 * Time is cut into stretches of random length. Within each, the period is just so much shorter or longer than the mean
 * that the samples slide over whole periods, and so over every phase of work that has the same rhythm. The kernel
 * restarts a timer whose period is set, which loses the part that had run. The next slide goes the way that pays that
 * back, so the count stays within a few samples or milliseconds of the time, and each sample can have the same weight.
 */
#pragma once

#include <stdint.h>

/* A zeroed struct is ready. */
struct pace {
	uint64_t period, since;
	int64_t owed; /* time for which no sample was taken */
};

/* The length of the next stretch. */
uint64_t pace_stretch(uint64_t mean_period, uint64_t random);
/* The period for a timer that is restarted `now`, for a stretch of that length. */
uint64_t pace_restart(struct pace *pace, uint64_t mean_period, uint64_t stretch, uint64_t now, uint64_t random);
