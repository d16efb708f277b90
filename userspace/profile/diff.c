#include "profile/diff.h"

#include "profile/functions.h"
#include "profile/metrics.h"
#include "profile/translation.h"

#include <math.h>

/* Standard errors. With 2, a table of 20 unchanged functions would usually show one as changed. */
#define NOISE_LIMIT 3.0

/* Builds differ in lines and folders, so functions are matched by as little as tells them apart on each side. */
enum detail { BY_NAME, BY_FILE_NAMES, BY_SOURCE_PATH, BY_DECLARED_LINE, BY_EVERYTHING };

struct identity {
	string_id name, module, file;
	uint32_t start_line, start_column;
};

struct side {
	const struct profile *profile;
	struct functions *functions;
	struct translation translation;
	int metric;
};

static string_id path_part(struct side *side, string_id path, bool whole)
{
	const char *text = profile_string(side->profile, path);
	const char *slash = strrchr(text, '/');

	return profile_add_string(side->translation.to, whole || !slash ? text : slash + 1);
}

static struct identity identify(struct side *side, uint32_t function, enum detail detail)
{
	const struct frame *frame = profile_frame(side->profile, side->functions->frame[function]);
	struct identity identity = { translate_string(&side->translation, frame->name) };

	if (detail >= BY_FILE_NAMES) {
		identity.module = path_part(side, frame->module, detail >= BY_DECLARED_LINE);
		identity.file = path_part(side, frame->file, detail >= BY_SOURCE_PATH);
	}
	identity.start_line = detail >= BY_DECLARED_LINE ? frame->start_line : 0;
	identity.start_column = detail == BY_EVERYTHING ? frame->start_column : 0;
	return identity;
}

/* Raises each name's detail until it tells that side's functions apart. */
static void find_details(struct side *side, struct table *details)
{
	for (enum detail detail = BY_NAME; detail < BY_EVERYTHING; detail++) {
		AUTO_TABLE struct table seen = TABLE_OF_KEYS(struct identity);

		for (uint32_t function = 0; function < side->functions->count; function++) {
			struct identity identity = identify(side, function, detail);
			bool added;

			table_insert(&seen, &identity, &added);
			enum detail *needed = added ? NULL : table_put(details, &identity.name, NULL);
			if (needed && *needed <= detail)
				*needed = detail + 1;
		}
	}
}

/* Folded stacks have names alone, and the other side must then do with names too. */
static bool has_locations(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->frames.len; i++) {
		if (profile_frame(profile, i)->module || profile_frame(profile, i)->file)
			return true;
	}
	return false;
}

/* Presets the translation, so that every frame of a function becomes the frame that its identity first had. */
static void match_frames(struct side *side, const struct table *details, struct table *frames)
{
	for (uint32_t frame = 0; frame < side->profile->frames.len; frame++) {
		uint32_t function = side->functions->of_frame[frame];
		string_id name = identify(side, function, BY_NAME).name;
		const enum detail *detail = table_get(details, &name);
		struct identity identity = identify(side, function, detail ? *detail : BY_NAME);
		bool added;
		uint32_t *matched = table_put(frames, &identity, &added);

		if (added)
			*matched = translate_frame(&side->translation, side->functions->frame[function]);
		side->translation.frames[frame] = *matched + 1;
	}
}

static void add_samples(struct side *side, enum diff_side column)
{
	struct profile *to = side->translation.to;

	for (uint32_t i = 0; i < side->profile->samples.len; i++) {
		const struct sample *sample = profile_sample(side->profile, i);
		struct thread thread = { .process = profile_thread(side->profile, sample->thread)->process };
		double value = profile_value(side->profile, i, side->metric);

		if (value == 0)
			continue;
		uint32_t stack = translate_stack(&side->translation, profile_stack(side->profile, sample->stack));
		profile_add_value(to, profile_add_sample(to, translate_thread(&side->translation, thread), stack),
				  (int)column, value);
	}
}

static double random_samples(const struct side *side, const char *metric)
{
	if (strcmp(metric, METRIC_SAMPLES) == 0)
		return profile_total(side->profile, side->metric);
	if (strcmp(metric, METRIC_CALLS) == 0 || strcmp(metric, METRIC_BYTES) == 0 ||
	    strcmp(metric, METRIC_ALLOCATIONS) == 0 || strcmp(metric, METRIC_WAITS) == 0)
		return 0;
	return profile_total(side->profile, profile_find_metric(side->profile, METRIC_SAMPLES));
}

static void add_metrics(struct diff *diff, struct side *sides, const char *metric)
{
	struct side *model = &sides[sides[DIFF_AFTER].metric >= 0 ? DIFF_AFTER : DIFF_BEFORE];
	struct metric like = model->metric >= 0 ? model->profile->metrics.items[model->metric] : (struct metric){ 0 };

	translate_description(&sides[DIFF_AFTER].translation);
	profile_add_metric(diff->profile, METRIC_BEFORE, like.unit);
	profile_add_metric(diff->profile, METRIC_AFTER, like.unit);
	vec_each (added, &diff->profile->metrics)
		added->other_unit = translate_string(&model->translation, like.other_unit);
	diff->profile->info.default_metric = profile_add_string(diff->profile, METRIC_AFTER);
	diff->metric = profile_add_string(diff->profile, metric);
}

/* Each side comes with its profile and metric. */
static struct diff *overlay(struct side *sides, const char *metric, bool absolute)
{
	struct diff *diff = mem_alloc(sizeof(*diff));
	bool by_location = has_locations(sides[DIFF_BEFORE].profile) && has_locations(sides[DIFF_AFTER].profile);
	AUTO_TABLE struct table details = TABLE(string_id, enum detail);
	AUTO_TABLE struct table frames = TABLE(struct identity, uint32_t);

	diff->profile = profile_create();
	for (struct side *side = sides; side < sides + DIFF_SIDES; side++) {
		side->functions = functions_create(side->profile);
		side->translation = translation_init(diff->profile, side->profile);
		if (by_location)
			find_details(side, &details);
	}
	add_metrics(diff, sides, metric);
	/* The newer side goes first, so that a function is shown where it is now. */
	for (int i = DIFF_AFTER; i >= DIFF_BEFORE; i--) {
		match_frames(&sides[i], &details, &frames);
		add_samples(&sides[i], i);
		diff->total[i] = profile_total(sides[i].profile, sides[i].metric);
		diff->samples[i] = random_samples(&sides[i], metric);
		functions_destroy(sides[i].functions);
		translation_deinit(&sides[i].translation);
	}
	diff->absolute = absolute;
	diff->scale = 1;
	if (!absolute && diff->total[DIFF_BEFORE] > 0 && diff->total[DIFF_AFTER] > 0)
		diff->scale = diff->total[DIFF_AFTER] / diff->total[DIFF_BEFORE];
	return diff;
}

struct error *diff_create(const struct profile *before, const struct profile *after, bool absolute, struct diff **diff)
{
	const char *metric;

	TRY(error_wrap(metric_in_common(before, after, &metric), "their units cannot be compared"));
	struct side sides[DIFF_SIDES] = { { before, .metric = profile_find_metric(before, metric) },
					  { after, .metric = profile_find_metric(after, metric) } };
	*diff = overlay(sides, metric, absolute);
	return NULL;
}

struct diff *diff_from_two_counts(const struct profile *profile, bool absolute)
{
	struct side sides[DIFF_SIDES] = { { profile, .metric = profile_find_metric(profile, METRIC_BEFORE) },
					  { profile, .metric = profile_find_metric(profile, METRIC_AFTER) } };

	if (sides[DIFF_BEFORE].metric < 0 || sides[DIFF_AFTER].metric < 0)
		return NULL;
	return overlay(sides, METRIC_SAMPLES, absolute);
}

void diff_destroy(struct diff *diff)
{
	if (!diff)
		return;
	profile_destroy(diff->profile);
	free(diff);
}

static double share(const struct diff *diff, enum diff_side side, double value)
{
	return diff->total[side] > 0 ? value / diff->total[side] : 0;
}

double diff_points(const struct diff *diff, double before, double after)
{
	if (diff->absolute && diff->total[DIFF_BEFORE] > 0)
		return 100 * share(diff, DIFF_BEFORE, after - before);
	return 100 * (share(diff, DIFF_AFTER, after) - share(diff, DIFF_BEFORE, before));
}

bool diff_is_noise(const struct diff *diff, double before, double after)
{
	double n_before = diff->samples[DIFF_BEFORE];
	double n_after = diff->samples[DIFF_AFTER];
	double p_before = share(diff, DIFF_BEFORE, before);
	double p_after = share(diff, DIFF_AFTER, after);

	if (n_before <= 0 || n_after <= 0)
		return false;
	/* Each side is a Poisson count of samples, times the weight of one. */
	if (diff->absolute)
		return fabs(after - before) <= NOISE_LIMIT * sqrt(fabs(before * diff->total[DIFF_BEFORE] / n_before) +
								  fabs(after * diff->total[DIFF_AFTER] / n_after));
	/* The test of two proportions. */
	double pooled = (p_before * n_before + p_after * n_after) / (n_before + n_after);
	return fabs(p_after - p_before) <=
	       NOISE_LIMIT * sqrt(fabs(pooled * (1 - pooled)) * (1 / n_before + 1 / n_after));
}
