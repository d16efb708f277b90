#include "profile/timeline.h"

static int compare_ticks(const void *left, const void *right)
{
	const struct tick *a = left;
	const struct tick *b = right;

	return a->at != b->at ? COMPARE(a->at, b->at) : COMPARE(a->sample, b->sample);
}

void timeline_restore_order(struct profile *profile)
{
	AUTO_FREE uint64_t *latest = mem_array(profile->threads.len, sizeof(*latest));

	vec_each (tick, &profile->timeline) {
		uint32_t thread = profile_sample(profile, tick->sample)->thread;

		if (tick->at < latest[thread]) {
			vec_sort(&profile->timeline, compare_ticks);
			return;
		}
		latest[thread] = tick->at;
	}
}
