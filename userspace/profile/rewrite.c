#include "profile/rewrite.h"

#include "profile/timeline.h"

#define DROPPED UINT32_MAX

static void keep_distributions(struct translation *translation, bool all)
{
	const struct profile *from = translation->from;

	vec_each (distribution, &from->distributions) {
		const char *name = profile_string(from, profile_frame(from, distribution->frame)->name);

		if (all || interner_find(&translation->to->strings, name, strlen(name)) != INTERNER_ABSENT)
			translate_distribution(translation, distribution);
	}
}

void profile_rewrite(struct profile **profile, rewrite_rule *rule, void *context)
{
	AUTO(profile) from = *profile;
	struct profile *to = profile_create();
	AUTO_TRANSLATION translation = translation_init(to, from);
	AUTO_FREE uint32_t *samples = mem_array(from->samples.len, sizeof(*samples));
	bool kept_all = true;

	translate_metrics(&translation);
	for (uint32_t i = 0; i < from->samples.len; i++) {
		struct sample sample;

		samples[i] = DROPPED;
		if (!rule(context, &translation, i, &sample)) {
			kept_all = false;
			continue;
		}
		samples[i] = profile_add_sample(to, sample.thread, sample.stack);
		translate_values(&translation, samples[i], i);
	}
	keep_distributions(&translation, kept_all);
	translate_description(&translation);
	translate_accounts(&translation);
	vec_each (tick, &from->timeline) {
		if (samples[tick->sample] != DROPPED)
			vec_push(&to->timeline, { tick->at, tick->weight, samples[tick->sample] });
	}
	timeline_restore_order(to);
	*profile = to;
}
