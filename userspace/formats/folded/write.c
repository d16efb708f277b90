/* Folded stacks: `process;root;...;leaf COUNT`. Nothing in a name can be escaped, so some bytes are replaced. */
#include "base/text.h"
#include "formats/format.h"
#include "profile/diff.h"
#include "profile/functions.h"

#include <math.h>

struct counts {
	double before, after;
};

struct folding {
	const struct profile *profile;
	struct interner labels;
	struct interner lines; /* arrays of label numbers */
	struct VEC(struct counts) counts; /* for each line */
	int before, after; /* metrics */
};

static uint32_t add_label(struct folding *folding, const char *text)
{
	AUTO_FREE char *label = text_printable(*text ? text : "[unknown]");

	for (char *at = label; (at = strchr(at, ';'));)
		*at = ':';
	return interner_add_string(&folding->labels, label);
}

static const char *annotation(const struct frame *frame)
{
	if (frame->kind == FRAME_KERNEL)
		return "_[k]";
	if (frame->inlined)
		return "_[i]";
	return frame->kind == FRAME_JIT ? "_[j]" : "";
}

static uint32_t add_frame_label(struct folding *folding, const struct frame *frame, const struct write_options *options,
				bool is_wakers)
{
	const char *name = profile_string(folding->profile, frame->name);
	const char *file = profile_string(folding->profile, frame->file);
	const char *suffix = options->annotate ? annotation(frame) : "";
	const char *side = is_wakers ? "_[w]" : "";
	AUTO_FREE char *text = options->lines && frame->line && *file
				       ? mem_printf("%s (%s:%u)%s%s", name, file, frame->line, suffix, side)
				       : mem_printf("%s%s%s", name, suffix, side);

	return add_label(folding, text);
}

/* Samples that all took one period are counted, as flamegraph.pl's "samples" label says. Other time is nanoseconds. */
static int metric_to_count(const struct profile *profile)
{
	int metric = profile_default_metric(profile);
	int samples = profile_find_metric(profile, METRIC_SAMPLES);

	if (samples < 0 || metric != profile_find_metric(profile, METRIC_TIME))
		return metric;
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		double time = profile_value(profile, i, metric);

		if (fabs(time - profile_value(profile, i, samples) * profile->info.period) > time * 1e-3)
			return metric;
	}
	return samples;
}

static void choose_metrics(struct folding *folding)
{
	folding->before = profile_find_metric(folding->profile, METRIC_BEFORE);
	folding->after = profile_find_metric(folding->profile, METRIC_AFTER);
	if (folding->before < 0 || folding->after != profile_default_metric(folding->profile)) {
		folding->before = -1;
		folding->after = metric_to_count(folding->profile);
	}
}

static void fold(struct folding *folding, const struct write_options *options)
{
	const struct profile *profile = folding->profile;
	AUTO_VEC struct u32_vec frame_labels = { 0 };
	AUTO_FREE uint32_t *waker_labels = mem_array(profile->frames.len, sizeof(*waker_labels));
	AUTO_VEC struct u32_vec thread_labels = { 0 };
	AUTO_VEC struct u32_vec line = { 0 };

	for (uint32_t i = 0; i < profile->frames.len; i++)
		vec_push(&frame_labels, add_frame_label(folding, profile_frame(profile, i), options, false));
	for (uint32_t i = 0; i < profile->threads.len; i++) {
		string_id process = profile_thread(profile, i)->process;

		vec_push(&thread_labels, process ? add_label(folding, profile_string(profile, process)) : 0);
	}
	for (uint32_t i = 0; i < profile->samples.len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		struct stack stack = profile_stack(profile, sample->stack);

		line.len = 0;
		if (thread_labels.items[sample->thread])
			vec_push(&line, thread_labels.items[sample->thread]);
		for (size_t level = 0, waker = profile_find_waker(profile, stack); level < stack.depth; level++) {
			uint32_t frame = stack.frames[level];
			bool is_wakers = level > waker && level + 1 < stack.depth;

			if (is_wakers && !waker_labels[frame])
				waker_labels[frame] =
					add_frame_label(folding, profile_frame(profile, frame), options, true);
			vec_push(&line, is_wakers ? waker_labels[frame] : frame_labels.items[frame]);
		}
		if (!line.len)
			vec_push(&line, add_label(folding, ""));
		uint32_t id = interner_add(&folding->lines, line.items, line.len * sizeof(*line.items));
		vec_resize(&folding->counts, interner_count(&folding->lines));
		folding->counts.items[id].before += profile_value(profile, i, folding->before);
		folding->counts.items[id].after += profile_value(profile, i, folding->after);
	}
}

/* A root must not look like a comment, nor the end of a leaf like the first of two counts. */
static void write_label(struct output *out, struct interned label, bool is_root, bool is_leaf)
{
	const char *text = label.bytes;
	const char *space = is_leaf ? memrchr(text, ' ', label.size) : NULL;

	if (is_root && (*text == '#' || *text == ' ' || text_starts_with(text, "//")))
		output_char(out, '_');
	if (space && !space[1 + strspn(space + 1, "0123456789.")]) {
		output_bytes(out, text, (size_t)(space - text));
		output_printf(out, "_%s", space + 1);
	} else {
		output_bytes(out, text, label.size);
	}
}

/* Some readers drop a line with a fraction, so only counts that came to us as fractions stay so. */
static double as_count(const struct profile *profile, int metric, double value)
{
	const char *name = metric < 0 ? "" : profile_string(profile, profile->metrics.items[metric].name);

	return value < 1e6 && strcmp(name, METRIC_SAMPLES) == 0 ? round(value * 1e4) / 1e4 : round(value);
}

static void write_line(const struct folding *folding, uint32_t id, struct output *out)
{
	struct interned line = interner_get(&folding->lines, id);
	const uint32_t *labels = line.bytes;
	size_t depth = line.size / sizeof(*labels);
	double before = as_count(folding->profile, folding->before, folding->counts.items[id].before);
	double after = as_count(folding->profile, folding->after, folding->counts.items[id].after);

	if (before == 0 && after == 0)
		return;
	for (size_t level = 0; level < depth; level++) {
		write_label(out, interner_get(&folding->labels, labels[level]), level == 0, level + 1 == depth);
		output_char(out, level + 1 == depth ? ' ' : ';');
	}
	if (folding->before >= 0) {
		output_double(out, before);
		output_char(out, ' ');
	}
	output_double(out, after);
	output_char(out, '\n');
}

void folded_write(const struct profile *profile, const struct write_options *options, struct output *out)
{
	struct folding folding = { .profile = profile };

	choose_metrics(&folding);
	fold(&folding, options);
	for (uint32_t id = 1; id < folding.counts.len; id++)
		write_line(&folding, id, out);
	interner_deinit(&folding.labels);
	interner_deinit(&folding.lines);
	vec_free(&folding.counts);
}
