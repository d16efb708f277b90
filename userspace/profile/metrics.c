#include "profile/metrics.h"

const char *metric_name(const struct profile *profile, int metric)
{
	return metric < 0 ? METRIC_SAMPLES : profile_string(profile, profile->metrics.items[metric].name);
}

const char *metric_unit_name(const struct profile *profile, int metric)
{
	static const char *const names[] = { "count", "nanoseconds", "bytes" };
	enum unit unit = metric < 0 ? UNIT_COUNT : profile->metrics.items[metric].unit;

	return unit == UNIT_OTHER ? profile_string(profile, profile->metrics.items[metric].other_unit) : names[unit];
}

struct short_text metric_text(enum unit unit, double value)
{
	if (unit == UNIT_NANOSECONDS)
		return text_time(value);
	return unit == UNIT_BYTES ? text_bytes(value) : text_count(value);
}

bool metric_is_lower_bound(const struct profile *profile, const char *name)
{
	vec_each (bound, &profile->info.lower_bounds) {
		if (strcmp(profile_string(profile, *bound), name) == 0)
			return true;
	}
	return false;
}

bool metric_is_weight(const char *name)
{
	return strcmp(name, METRIC_WAIT_MAX) != 0 && strcmp(name, METRIC_WAIT_SQUARED) != 0 &&
	       strcmp(name, METRIC_BYTES_SQUARED) != 0;
}

static struct error *unknown_metric(const struct profile *profile, const char *name)
{
	AUTO_VEC struct byte_vec list = { 0 };

	for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
		const char *known = metric_name(profile, metric);

		if (!metric_is_weight(known))
			continue;
		vec_append(&list, ", ", list.len ? 2 : 0);
		vec_append(&list, known, strlen(known));
	}
	vec_push(&list, '\0');
	return error_new("the profile cannot be weighed by '%s': it has %s", name,
			 *list.items ? list.items : "nothing");
}

/* Ticks say when samples were taken. They do not say when calls were made or bytes were allocated. */
static bool follows_ticks(const struct profile *profile, const char *name)
{
	return strcmp(name, METRIC_SAMPLES) == 0 || strcmp(name, METRIC_TIME) == 0 ||
	       strcmp(name, profile_string(profile, profile->info.event)) == 0;
}

static void reweigh_timeline(struct profile *profile, int old, int metric)
{
	if (old == metric || !profile->timeline.len)
		return;
	if (!follows_ticks(profile, metric_name(profile, metric))) {
		vec_free(&profile->timeline);
		profile_add_once(profile, &profile->info.notes,
				 "The timeline is left out: it does not cover this metric.");
		return;
	}
	vec_each (tick, &profile->timeline) {
		double whole = profile_value(profile, tick->sample, old);

		tick->weight = whole != 0 ? tick->weight * profile_value(profile, tick->sample, metric) / whole : 0;
	}
}

struct error *metric_select(struct profile *profile, const char *name)
{
	int metric = profile_find_metric(profile, name);

	if (metric < 0 || !metric_is_weight(name))
		return unknown_metric(profile, name);
	reweigh_timeline(profile, profile_default_metric(profile), metric);
	profile->info.default_metric = profile->metrics.items[metric].name;
	return NULL;
}

static bool is_shared(const struct profile *a, const struct profile *b, const char *name)
{
	int in_a = profile_find_metric(a, name);
	int in_b = profile_find_metric(b, name);

	return in_a >= 0 && in_b >= 0 && strcmp(metric_unit_name(a, in_a), metric_unit_name(b, in_b)) == 0;
}

struct error *metric_in_common(const struct profile *a, const struct profile *b, const char **name)
{
	int in_a = profile_default_metric(a);
	int in_b = profile_default_metric(b);
	const char *first = metric_name(a, in_a);
	const char *second = metric_name(b, in_b);
	bool first_fits = in_b < 0 || is_shared(a, b, first);
	bool second_fits = in_a < 0 || is_shared(a, b, second);

	if (!first_fits && !second_fits)
		return error_new("one measures %s (unit: %s) and the other %s (unit: %s)", first,
				 metric_unit_name(a, in_a), second, metric_unit_name(b, in_b));
	*name = first_fits && !(second_fits && metric_is_lower_bound(b, first)) ? first : second;
	return NULL;
}
