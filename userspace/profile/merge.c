#include "profile/merge.h"

#include "profile/metrics.h"
#include "profile/timeline.h"
#include "profile/translation.h"

static struct error *check_units(const struct profile *into, const struct profile *from)
{
	for (int metric = 0; metric < (int)from->metrics.len; metric++) {
		int known = profile_find_metric(into, metric_name(from, metric));

		if (known >= 0 && strcmp(metric_unit_name(into, known), metric_unit_name(from, metric)) != 0)
			return error_new("the unit of %s is %s in one and %s in the other", metric_name(from, metric),
					 metric_unit_name(into, known), metric_unit_name(from, metric));
	}
	return NULL;
}

/* The default metric of `holder` will miss the samples of `other` if that does not have it. */
static void mark_if_partial(struct profile *into, const struct profile *holder, const struct profile *other)
{
	const char *name = metric_name(holder, profile_default_metric(holder));

	if (!holder->samples.len || !other->samples.len || profile_find_metric(other, name) >= 0)
		return;
	AUTO_FREE char *note = mem_printf("Only some of the merged profiles measure %s.", name);
	profile_add_once(into, &into->info.lower_bounds, name);
	profile_add_once(into, &into->info.notes, note);
}

static void keep_if_same(struct translation *translation, string_id *into, string_id from)
{
	if (*into != translate_string(translation, from))
		*into = 0;
}

static void merge_description(struct translation *translation)
{
	struct profile_info *into = &translation->to->info;
	const struct profile_info *from = &translation->from->info;

	keep_if_same(translation, &into->target, from->target);
	keep_if_same(translation, &into->mode, from->mode);
	keep_if_same(translation, &into->event, from->event);
	keep_if_same(translation, &into->host, from->host);
	keep_if_same(translation, &into->kernel, from->kernel);
	if (into->period != from->period)
		into->period = 0;
	if (into->frequency != from->frequency)
		into->frequency = 0;
	into->duration += from->duration;
	if (!from->start_time || (into->start_time && into->start_time <= from->start_time))
		return;
	if (into->start_time) {
		vec_each (tick, &translation->to->timeline)
			tick->at += into->start_time - from->start_time;
	}
	into->start_time = from->start_time;
}

static void merge_timeline(struct profile *into, const struct profile *from, const uint32_t *samples)
{
	uint64_t shift = from->info.start_time ? from->info.start_time - into->info.start_time : 0;

	vec_each (tick, &from->timeline)
		vec_push(&into->timeline, { tick->at + shift, tick->weight, samples[tick->sample] });
	timeline_restore_order(into);
}

/* True if the ticks of `profile` account for all that it has of the metric. */
static bool timeline_covers(const struct profile *profile, const char *metric)
{
	if (!profile->timeline.len)
		return profile_total(profile, profile_find_metric(profile, metric)) == 0;
	return strcmp(metric_name(profile, profile_default_metric(profile)), metric) == 0;
}

struct error *profile_merge(struct profile *into, const struct profile *from)
{
	const char *metric = NULL;

	TRY(error_wrap(check_units(into, from), "their units cannot be added"));
	if (!into->samples.len || !from->samples.len) {
		const struct profile *leader = into->samples.len || !from->metrics.len ? into : from;

		metric = metric_name(leader, profile_default_metric(leader));
	} else {
		TRY(error_wrap(metric_in_common(into, from, &metric), "their units cannot be added"));
	}
	bool keeps_timeline = (into->timeline.len || from->timeline.len) && timeline_covers(into, metric) &&
			      timeline_covers(from, metric);
	AUTO_TRANSLATION translation = translation_init(into, from);

	mark_if_partial(into, into, from);
	mark_if_partial(into, from, into);
	if (!into->metrics.len && !into->info.duration)
		translate_description(&translation);
	else if (from->metrics.len || from->info.duration)
		merge_description(&translation);
	translate_accounts(&translation);
	translate_metrics(&translation);
	if (into->metrics.len && strcmp(metric_name(into, profile_default_metric(into)), metric) != 0)
		into->info.default_metric = profile_add_string(into, metric);

	AUTO_FREE uint32_t *samples = mem_array(from->samples.len, sizeof(*samples));
	translate_samples(&translation, samples);
	vec_each (distribution, &from->distributions)
		translate_distribution(&translation, distribution);
	if (keeps_timeline)
		merge_timeline(into, from, samples);
	else
		vec_free(&into->timeline);
	return NULL;
}
