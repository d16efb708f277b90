#include "sources/perf/pace.h"

#include "base/clock.h"

/* A restart interrupts its CPU once, so it must be rare beside the samples. */
#define SHORTEST_MEAN_STRETCH (200 * NS_PER_MS)
#define SAMPLES_IN_STRETCH 32
/* A stretch slides by one period, and at random by up to one more for each so many samples. With one size of slide,
 * work that is just that far off the mean would be in step. */
#define SAMPLES_FOR_A_SLIDE 64

uint64_t pace_stretch(uint64_t mean_period, uint64_t random)
{
	uint64_t mean = mean_period * SAMPLES_IN_STRETCH;

	mean = mean > SHORTEST_MEAN_STRETCH ? mean : SHORTEST_MEAN_STRETCH;
	return mean / 2 + random % mean;
}

uint64_t pace_restart(struct pace *pace, uint64_t mean_period, uint64_t stretch, uint64_t now, uint64_t random)
{
	/* More is owed only after a stretch that overran, as when flametap was stopped. Paying that would skew later
	 * times. */
	int64_t most = (int64_t)(3 * mean_period + 2 * SHORTEST_MEAN_STRETCH / SAMPLES_FOR_A_SLIDE);
	double slide = (double)(1 + (random >> 32) % (1 + stretch / mean_period / SAMPLES_FOR_A_SLIDE));

	if (pace->period) {
		uint64_t elapsed = now - pace->since;

		pace->owed += (int64_t)(elapsed - elapsed / pace->period * mean_period);
		pace->owed = pace->owed > most ? most : pace->owed < -most ? -most : pace->owed;
	}
	/* The next restart will owe half a sample, whichever way this goes. */
	slide = pace->owed > -(int64_t)mean_period ? slide : -slide;
	pace->period = (uint64_t)((double)stretch / ((double)stretch / (double)mean_period + slide) + 0.5);
	pace->since = now;
	return pace->period;
}
