/* Folded stacks: `root;...;leaf COUNT`, or `... BEFORE AFTER` for a comparison. */
#include "formats/input/json_reader.h"
#include "profile/diff.h"

struct folded {
	struct reading *reading;
	bool has_two_counts;
	struct interner labels; /* frames as the file spells them, so that each is parsed once */
	struct u32_vec label_frames;
	struct u32_vec followers; /* for each label, the one that last came after it, which mostly does again */
	struct u32_vec stack;
};

/* Drops the indentation. False for an empty line or a comment. */
static bool has_content(struct text_span *line)
{
	*line = span_trim(*line);
	return line->size && *line->bytes != '#' && !span_starts_with(*line, "//");
}

/* Takes the last word off the line, if it is a count and something comes before it. */
static bool cut_count(struct text_span *line, double *count)
{
	size_t start = line->size;
	char word[48];
	char *end;

	while (start && !span_is_blank(line->bytes[start - 1]) && line->size - start < sizeof(word))
		start--;
	size_t size = line->size - start;
	if (!start || size == sizeof(word))
		return false;
	memcpy(word, line->bytes + start, size);
	word[size] = '\0';
	*count = strtod(word, &end);
	if (!size || end != word + size || strspn(word, "0123456789.eE+-") != size || *count < 0 ||
	    *count > LIMIT_VALUE)
		return false;
	while (start && span_is_blank(line->bytes[start - 1]))
		start--;
	line->size = start;
	return start;
}

struct survey {
	size_t lines, with_count, with_two_counts;
};

static struct survey survey(const struct source *source)
{
	struct text_span rest = source_peek(source);
	struct survey found = { 0 };
	struct text_span line;
	double count;

	while (source_peek_line(source, &rest, &line)) {
		if (!has_content(&line))
			continue;
		found.lines++;
		if (!cut_count(&line, &count))
			continue;
		found.with_count++;
		found.with_two_counts += cut_count(&line, &count);
	}
	/* A first line that is longer than what we can see. */
	if (!found.lines && memchr(rest.bytes, ';', rest.size))
		found.lines = found.with_count = 1;
	return found;
}

static bool recognizes(const struct source *source)
{
	struct text_span start = source_peek(source);
	struct survey found = survey(source);

	/* Many lines of indented JSON end in a number. */
	if (json_starts_with_key(source, NULL))
		return false;
	return found.with_count && found.with_count * 3 >= found.lines && !memchr(start.bytes, 0, start.size);
}

/* py-spy spells a frame `function (file:line)`. */
static struct error *cut_location(struct reading *reading, struct text_span *label, struct frame *frame)
{
	char *close = label->bytes + label->size - 1;
	char *colon = memrchr(label->bytes, ':', label->size);

	if (*close != ')' || !colon || close - colon < 2 || close - colon > 10 ||
	    colon + 1 + strspn(colon + 1, "0123456789") != close)
		return NULL;
	char *open = memrchr(label->bytes, '(', (size_t)(colon - label->bytes));
	if (!open || open < label->bytes + 2 || open[-1] != ' ' || memchr(open, ')', (size_t)(colon - open)))
		return NULL;
	frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
	label->size = (size_t)(open - 1 - label->bytes);
	return reading_add_name(reading, open + 1, (size_t)(colon - open - 1), &frame->file);
}

static struct error *add_frame(struct folded *folded, struct text_span label)
{
	struct profile *profile = folded->reading->profile;

	/* Its place after the marker says the same. */
	span_cut_suffix(&label, "_[w]");
	struct frame frame = { .inlined = span_cut_suffix(&label, "_[i]") };

	if (span_cut_suffix(&label, "_[k]"))
		frame.kind = FRAME_KERNEL;
	else if (span_cut_suffix(&label, "_[j]"))
		frame.kind = FRAME_JIT;
	TRY(cut_location(folded->reading, &label, &frame));
	TRY(reading_add_name(folded->reading, label.bytes, label.size, &frame.name));
	if (frame.kind == FRAME_NATIVE)
		frame.kind = reading_guess_kind(profile, &frame);
	vec_push(&folded->label_frames, profile_add_frame(profile, &frame));
	return NULL;
}

/* The next semicolon, but not one within Rust's array type `[T; N]`. */
static char *end_of_label(char *start, char *end)
{
	long brackets = 0;

	for (char *at = start; at < end;) {
		char *semicolon = memchr(at, ';', (size_t)(end - at));

		if (!semicolon || semicolon[1] != ' ')
			return semicolon ? semicolon : end;
		for (; at <= semicolon; at++)
			brackets += (*at == '[') - (*at == ']');
		if (brackets <= 0)
			return semicolon;
	}
	return end;
}

static uint32_t find_label(struct folded *folded, uint32_t before, struct text_span label)
{
	vec_resize(&folded->followers, interner_count(&folded->labels));
	uint32_t *id = &folded->followers.items[before];
	struct interned likely = interner_get(&folded->labels, *id);

	if (likely.size != label.size || memcmp(likely.bytes, label.bytes, label.size) != 0)
		*id = interner_add(&folded->labels, label.bytes, label.size);
	return *id;
}

static struct error *split_stack(struct folded *folded, struct text_span line)
{
	char *end = line.bytes + line.size;
	uint32_t id = 0;

	folded->stack.len = 0;
	for (char *at = line.bytes; at < end && folded->stack.len <= LIMIT_STACK_DEPTH;) {
		struct text_span label = { at, (size_t)(end_of_label(at, end) - at) };

		id = find_label(folded, id, label);
		if (id > folded->label_frames.len)
			TRY(add_frame(folded, label));
		if (id)
			vec_push(&folded->stack, folded->label_frames.items[id - 1]);
		at += label.size + 1;
	}
	return NULL;
}

static struct error *read_line(struct folded *folded, struct text_span line)
{
	struct profile *profile = folded->reading->profile;
	double counts[2] = { 0 };
	uint32_t stack;

	if ((folded->has_two_counts && !cut_count(&line, &counts[1])) || !cut_count(&line, &counts[0])) {
		reading_skip_line(folded->reading);
		return NULL;
	}
	TRY(split_stack(folded, line));
	TRY(reading_add_stack(folded->reading, &profile->stacks, &folded->stack, &stack));
	uint32_t sample = profile_add_sample(profile, 0, stack);
	for (int metric = 0; metric <= folded->has_two_counts; metric++)
		profile_add_value(profile, sample, metric, counts[metric]);
	return NULL;
}

static struct error *read_folded(struct reading *reading)
{
	struct profile *profile = reading->profile;
	struct survey found = survey(&reading->source);
	/* A name may end in a number too, but hardly every leaf's does. */
	struct folded folded = { reading, .has_two_counts = found.with_two_counts * 10 > found.with_count * 9 };
	struct error *error = NULL;
	struct text_span line;

	profile_add_thread(profile, &(struct thread){ 0 });
	profile_add_metric(profile, folded.has_two_counts ? METRIC_BEFORE : METRIC_SAMPLES, UNIT_COUNT);
	if (folded.has_two_counts) {
		profile_add_metric(profile, METRIC_AFTER, UNIT_COUNT);
		profile->info.default_metric = profile_add_string(profile, METRIC_AFTER);
		reading_warn(reading,
			     "its lines end in two counts, which are read as the metrics 'before' and 'after'");
	}
	while (!error && source_line(&reading->source, &line)) {
		if (has_content(&line))
			error = read_line(&folded, line);
	}
	if (!error)
		reading_report_skipped(reading, folded.has_two_counts ? "a stack and two counts, as in 'main;run 12 15'"
								      : "a stack and a count, as in 'main;run 12'");
	interner_deinit(&folded.labels);
	vec_free(&folded.label_frames);
	vec_free(&folded.followers);
	vec_free(&folded.stack);
	return error_wrap(error, "line %zu", reading->source.line);
}

const struct reader folded_reader = { recognizes, read_folded };
