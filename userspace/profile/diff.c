#include "profile/diff.h"

#include "profile/diff_notes.h"
#include "profile/functions.h"
#include "profile/metrics.h"
#include "profile/noise.h"
#include "profile/translation.h"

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

static void add_samples(struct diff *diff, struct side *side, const struct diff_run *run)
{
	for (uint32_t i = 0; i < side->profile->samples.len; i++) {
		const struct sample *sample = profile_sample(side->profile, i);
		const struct thread *from = profile_thread(side->profile, sample->thread);
		struct thread thread = { .process = from->process,
					 .name = from->name,
					 .label = from->tid ? 0 : from->label };
		double value = profile_value(side->profile, i, side->metric);

		if (value == 0)
			continue;
		uint32_t stack = translate_stack(&side->translation, profile_stack(side->profile, sample->stack));
		uint32_t added = profile_add_sample(diff->profile, translate_thread(&side->translation, thread), stack);
		profile_add_value(diff->profile, added, (int)run->side, value / (double)diff->run_count[run->side]);
		if (run->metric != (int)run->side)
			profile_add_value(diff->profile, added, run->metric, value);
	}
}

static void add_runs(struct diff *diff, const struct diff_input *inputs, struct side *sides, size_t count,
		     const char *metric)
{
	struct side *model = &sides[sides[count - 1].metric >= 0 ? count - 1 : 0];
	struct metric like = model->metric >= 0 ? model->profile->metrics.items[model->metric] : (struct metric){ 0 };

	translate_description(&sides[count - 1].translation);
	profile_add_metric(diff->profile, METRIC_BEFORE, like.unit);
	profile_add_metric(diff->profile, METRIC_AFTER, like.unit);
	for (size_t i = 0; i < count; i++)
		diff->run_count[inputs[i].side]++;
	for (size_t i = 0; i < count; i++) {
		struct diff_run run = { inputs[i].side, (int)inputs[i].side,
					profile_total(sides[i].profile, sides[i].metric) };
		AUTO_FREE char *name = mem_printf("run %zu", i);

		if (diff->run_count[run.side] > 1)
			run.metric = profile_add_metric(diff->profile, name, like.unit);
		noise_describe(&inputs[i], metric, &run);
		if (strcmp(metric, METRIC_SAMPLES) == 0)
			run.samples = run.total;
		diff->total[run.side] += run.total / (double)diff->run_count[run.side];
		diff->samples[run.side] += run.samples;
		vec_push(&diff->runs, run);
	}
	vec_each (added, &diff->profile->metrics)
		added->other_unit = translate_string(&model->translation, like.other_unit);
	diff->profile->info.default_metric = profile_add_string(diff->profile, METRIC_AFTER);
	diff->metric = profile_add_string(diff->profile, metric);
}

/* `columns` names the metric of each side's inputs. */
static struct diff *overlay(const struct diff_input *inputs, size_t count, const char *const *columns,
			    const char *metric, bool absolute)
{
	struct diff *diff = mem_alloc(sizeof(*diff));
	AUTO_FREE struct side *sides = mem_array(count, sizeof(*sides));
	AUTO_TABLE struct table details = TABLE(string_id, enum detail);
	AUTO_TABLE struct table frames = TABLE(struct identity, uint32_t);
	bool by_location = true;

	diff->profile = profile_create();
	for (size_t i = 0; i < count; i++) {
		const struct profile *profile = inputs[i].profile;

		sides[i] = (struct side){ profile, functions_create(profile), translation_init(diff->profile, profile),
					  profile_find_metric(profile, columns[inputs[i].side]) };
		by_location &= has_locations(profile);
	}
	for (size_t i = 0; by_location && i < count; i++)
		find_details(&sides[i], &details);
	add_runs(diff, inputs, sides, count, metric);
	/* The newer side goes first, so that a function is shown where it is now. */
	for (size_t i = count; i-- > 0;) {
		match_frames(&sides[i], &details, &frames);
		add_samples(diff, &sides[i], &diff->runs.items[i]);
		functions_destroy(sides[i].functions);
		translation_deinit(&sides[i].translation);
	}
	diff_notes_add(inputs, count, diff->profile);
	diff->absolute = absolute;
	diff->scale = 1;
	if (!absolute && diff->total[DIFF_BEFORE] > 0 && diff->total[DIFF_AFTER] > 0)
		diff->scale = diff->total[DIFF_AFTER] / diff->total[DIFF_BEFORE];
	return diff;
}

static bool lacks_metric(const struct profile *profile, const char *metric)
{
	return profile->samples.len && profile_find_metric(profile, metric) < 0;
}

struct error *diff_create(const struct diff_input *inputs, size_t count, bool absolute, struct diff **diff)
{
	const char *metric = NULL;

	for (size_t i = 1; i < count; i++) {
		const char *common;

		TRY(error_wrap(metric_in_common(inputs->profile, inputs[i].profile, &common),
			       "cannot compare %s with %s: their units cannot be compared", inputs->name,
			       inputs[i].name));
		metric = !metric || lacks_metric(inputs[i].profile, metric) ? common : metric;
	}
	for (size_t i = 0; i < count; i++) {
		if (lacks_metric(inputs[i].profile, metric))
			return error_new("cannot compare %s with the others: it does not measure %s", inputs[i].name,
					 metric);
	}
	*diff = overlay(inputs, count, (const char *[]){ metric, metric }, metric, absolute);
	return NULL;
}

struct diff *diff_from_two_counts(struct profile *profile, bool absolute)
{
	struct diff_input inputs[] = { { METRIC_BEFORE, DIFF_BEFORE, profile }, { METRIC_AFTER, DIFF_AFTER, profile } };

	if (profile_find_metric(profile, METRIC_BEFORE) < 0 || profile_find_metric(profile, METRIC_AFTER) < 0)
		return NULL;
	return overlay(inputs, DIFF_SIDES, (const char *[]){ METRIC_BEFORE, METRIC_AFTER }, METRIC_SAMPLES, absolute);
}

void diff_destroy(struct diff *diff)
{
	if (!diff)
		return;
	profile_destroy(diff->profile);
	vec_free(&diff->runs);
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
