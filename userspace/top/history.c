#include "top/history.h"

#include "profile/merge.h"

enum { SLICES_IN_SPAN = 5 };

struct profile *history_current(struct history *history, uint64_t now)
{
	if (!history->slices.len || now - vec_last(&history->slices).began >= history->span / SLICES_IN_SPAN)
		vec_push(&history->slices, { profile_create(), now });
	struct slice *slices = history->slices.items;
	while (history->slices.len > 1 && now - slices[1].began >= history->span) {
		profile_destroy(slices[0].profile);
		memmove(slices, slices + 1, --history->slices.len * sizeof(*slices));
	}
	return vec_last(&history->slices).profile;
}

struct profile *history_merge(const struct history *history)
{
	struct profile *merged = profile_create();

	vec_each (slice, &history->slices)
		error_report(profile_merge(merged, slice->profile));
	return merged;
}

void history_clear(struct history *history)
{
	vec_each (slice, &history->slices)
		profile_destroy(slice->profile);
	vec_free(&history->slices);
}
