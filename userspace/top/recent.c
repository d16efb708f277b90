#include "top/recent.h"

#include "profile/merge.h"

enum { SLICES_IN_SPAN = 5 };

struct profile *recent_current(struct recent *recent, uint64_t now)
{
	if (!recent->slices.len || now - vec_last(&recent->slices).began >= recent->span / SLICES_IN_SPAN)
		vec_push(&recent->slices, { profile_create(), now });
	struct slice *slices = recent->slices.items;
	while (recent->slices.len > 1 && now - slices[1].began >= recent->span) {
		profile_destroy(slices[0].profile);
		memmove(slices, slices + 1, --recent->slices.len * sizeof(*slices));
	}
	return vec_last(&recent->slices).profile;
}

struct profile *recent_merge(const struct recent *recent)
{
	struct profile *merged = profile_create();

	vec_each (slice, &recent->slices)
		error_report(profile_merge(merged, slice->profile));
	return merged;
}

void recent_clear(struct recent *recent)
{
	vec_each (slice, &recent->slices)
		profile_destroy(slice->profile);
	vec_free(&recent->slices);
}
