#include "profile/addresses.h"

#include "base/text.h"
#include "profile/translation.h"

bool profile_has_addresses(const struct profile *profile)
{
	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		if (profile_frame(profile, frame)->mapping)
			return true;
	}
	return false;
}

struct profile *profile_without_addresses(const struct profile *profile, uint32_t *samples)
{
	struct profile *copy = profile_create();
	AUTO_TRANSLATION translation = translation_init(copy, profile);
	AUTO_FREE uint32_t *numbers = mem_array(profile->samples.len, sizeof(*numbers));

	translation.drops_addresses = true;
	translate_metrics(&translation);
	translate_samples(&translation, numbers);
	translate_description(&translation);
	translate_accounts(&translation);
	vec_each (distribution, &profile->distributions)
		translate_distribution(&translation, distribution);
	vec_each (tick, &profile->timeline)
		vec_push(&copy->timeline, { tick->at, tick->weight, numbers[tick->sample] });
	if (samples)
		memcpy(samples, numbers, profile->samples.len * sizeof(*numbers));
	return copy;
}

void profile_forget_addresses(struct profile **profile)
{
	if (!profile_has_addresses(*profile))
		return;
	AUTO(profile) located = *profile;
	*profile = profile_without_addresses(located, NULL);
}

bool profile_frame_is_unnamed(const struct profile *profile, const struct frame *frame)
{
	const char *name = profile_string(profile, frame->name);

	if (frame->kind == FRAME_MARKER || name[0] != '[' || !text_ends_with(name, "]"))
		return false;
	const char *module = basename(profile_string(profile, frame->module));
	return strstr(name, "+0x") || text_starts_with(name, "[0x") || (*module && strstr(name, module));
}
