/* The text of `perf script`: a header, then frames from the leaf, for each sample. */
#include "formats/input/reading.h"
#include "formats/perf_script/line.h"

#define KERNEL_ADDRESSES 0xffff800000000000ULL

struct pending_frame {
	struct frame frame;
	uint64_t address;
};

/* Which event is wanted, and whether the file has it, is known only at the end. So all are counted. */
struct tally_key {
	struct thread thread;
	string_id event;
	uint32_t stack;
};

struct event_tally {
	double samples, weight;
	bool has_period;
};

struct perf {
	struct reading *reading;
	struct table stacks; /* struct tally_key to struct event_tally */
	struct table events; /* string_id to struct event_tally */
	/* The sample that is being read. */
	bool is_open;
	bool frame_is_from_header; /* it may be a tracepoint's text, so a call chain replaces it */
	struct tally_key key;
	struct event_tally sample;
	struct VEC(struct pending_frame) frames;
	struct u32_vec stack;
};

static bool is_ignored(struct text_span line)
{
	return !line.size || *line.bytes == '#';
}

/* Warnings of perf's may come first. A folded stack with a tracepoint's text in it is the only thing alike. */
static bool recognizes(const struct source *source)
{
	struct text_span rest = source_peek(source);
	struct perf_header header;
	struct text_span line;

	for (int tries = 20; tries && source_peek_line(source, &rest, &line); tries -= !is_ignored(line)) {
		if (!is_ignored(line) && perf_parse_header(line, &header) &&
		    !memchr(header.command.bytes, ';', header.command.size))
			return true;
	}
	return false;
}

static struct error *push_frame(struct perf *perf, struct pending_frame pending, struct text_span name)
{
	TRY(reading_add_name(perf->reading, name.bytes, name.size, &pending.frame.name));
	vec_push(&perf->frames, pending);
	return reading_check_depth(perf->frames.len);
}

/* The JVM spells a class "Ljava/io/File;". */
static struct text_span without_java_prefix(struct text_span name)
{
	const char *method = memmem(name.bytes, name.size, "::", 2);

	if (!span_starts_with(name, "L") || !method)
		return name;
	return method[-1] == ';' || memchr(name.bytes, '/', (size_t)(method - name.bytes)) ? span_after(name, 1) : name;
}

/* A Java agent joins inlined methods with "->", outermost first. V8 marks what it interprets with "~". */
static struct error *push_jit_frames(struct perf *perf, struct pending_frame pending, struct text_span name)
{
	bool is_java = without_java_prefix(name).size != name.size;

	if (memmem(name.bytes, name.size, ":~", 2))
		pending.frame.kind = FRAME_INTERPRETED;
	for (size_t at = name.size; is_java && at-- > 1;) {
		if (!span_starts_with(span_after(name, at), "->"))
			continue;
		struct pending_frame inlined = pending;
		inlined.frame.inlined = true;
		TRY(push_frame(perf, inlined, without_java_prefix(span_after(name, at + 2))));
		name.size = at;
	}
	return push_frame(perf, pending, without_java_prefix(name));
}

static struct error *add_frame(struct perf *perf, const struct perf_frame *parsed)
{
	struct profile *profile = perf->reading->profile;
	struct pending_frame pending = { .frame.inlined = span_equals(parsed->module, "inlined"),
					 .address = parsed->address };
	struct frame *frame = &pending.frame;

	if (!frame->inlined && !span_equals(parsed->module, "[unknown]"))
		TRY(reading_add_name(perf->reading, parsed->module.bytes, parsed->module.size, &frame->module));
	frame->kind = reading_guess_kind(profile, frame);
	if (parsed->address >= KERNEL_ADDRESSES)
		frame->kind = FRAME_KERNEL;
	if (!parsed->symbol.size || span_equals(parsed->symbol, "[unknown]")) {
		const char *module = frame->module ? basename(profile_string(profile, frame->module)) : "unknown";
		AUTO_FREE char *name = *module == '[' ? mem_string(module) : mem_printf("[%s]", module);

		return push_frame(perf, pending, (struct text_span){ name, strlen(name) });
	}
	if (frame->kind == FRAME_JIT)
		return push_jit_frames(perf, pending, parsed->symbol);
	return push_frame(perf, pending, perf_without_parameters(parsed->symbol));
}

static void add_to(struct event_tally *tally, const struct event_tally *sample)
{
	tally->samples += sample->samples;
	tally->weight += sample->weight;
	tally->has_period |= sample->has_period;
}

static struct error *close_sample(struct perf *perf)
{
	struct profile *profile = perf->reading->profile;

	if (!perf->is_open)
		return NULL;
	perf->is_open = false;
	perf->stack.len = 0;
	for (size_t i = perf->frames.len; i-- > 0;) {
		struct pending_frame *pending = &perf->frames.items[i];

		/* "(inlined)" stands where the module would. */
		if (!pending->frame.module && i + 1 < perf->frames.len && pending[1].address == pending->address)
			pending->frame.module = pending[1].frame.module;
		vec_push(&perf->stack, profile_add_frame(profile, &pending->frame));
	}
	TRY(reading_add_stack(perf->reading, &profile->stacks, &perf->stack, &perf->key.stack));
	add_to(table_put(&perf->stacks, &perf->key, NULL), &perf->sample);
	add_to(table_put(&perf->events, &perf->key.event, NULL), &perf->sample);
	return reading_check_metrics(perf->events.len);
}

static struct error *open_sample(struct perf *perf, const struct perf_header *header)
{
	struct perf_frame frame;

	TRY(close_sample(perf));
	/* --show-mmap-events and its like. */
	if (span_starts_with(header->event, "PERF_RECORD_") || span_starts_with(header->rest, "PERF_RECORD_"))
		return NULL;
	perf->is_open = true;
	perf->frames.len = 0;
	perf->sample = (struct event_tally){ 1, header->has_period ? header->period : 1, header->has_period };
	perf->key = (struct tally_key){ .thread = { header->pid, header->tid } };
	TRY(reading_add_name(perf->reading, header->event.bytes, header->event.size, &perf->key.event));
	TRY(reading_add_name(perf->reading, header->command.bytes, header->command.size, &perf->key.thread.name));
	perf->key.thread.process = perf->key.thread.name;
	perf->frame_is_from_header = perf_parse_frame(header->rest, &frame) && frame.symbol.size;
	return perf->frame_is_from_header ? add_frame(perf, &frame) : NULL;
}

static struct error *read_line(struct perf *perf, struct text_span line)
{
	struct perf_header header;
	struct perf_location location;
	struct perf_frame frame;

	if (is_ignored(line))
		return NULL;
	if (perf_parse_header(line, &header))
		return open_sample(perf, &header);
	if (perf->is_open && perf_parse_frame(line, &frame)) {
		if (perf->frame_is_from_header)
			perf->frames.len = 0;
		perf->frame_is_from_header = false;
		return add_frame(perf, &frame);
	}
	if (!perf->is_open || !perf->frames.len || !perf_parse_location(line, &location)) {
		reading_skip_line(perf->reading);
		return NULL;
	}
	struct frame *last = &vec_last(&perf->frames).frame;
	last->line = location.line;
	last->inlined |= location.inlined;
	return reading_add_name(perf->reading, location.file.bytes, location.file.size, &last->file);
}

static string_id event_at(const struct perf *perf, size_t position)
{
	return *(const string_id *)table_key(&perf->events, position);
}

/* The position of the event that the user named, or TABLE_ABSENT. */
static uint32_t find_wanted_event(const struct perf *perf)
{
	const char *wanted = perf->reading->request->metric;
	string_id event = wanted ? interner_find(&perf->reading->profile->strings, wanted, strlen(wanted)) : 0;

	return event ? table_index(&perf->events, &event) : TABLE_ABSENT;
}

static void name_other_events(const struct perf *perf, uint32_t chosen)
{
	const struct profile *profile = perf->reading->profile;
	AUTO_FREE char *list = mem_string("");

	for (uint32_t i = 0; i < perf->events.len; i++) {
		if (i == chosen)
			continue;
		AUTO_FREE char *head = list;
		list = mem_printf("%s%s%s (%.0f samples)", head, *head ? ", " : "",
				  profile_string(profile, event_at(perf, i)),
				  ((const struct event_tally *)table_value(&perf->events, i))->samples);
	}
	if (*list)
		reading_warn(perf->reading, "read the event %s; it also has %s, which --metric picks",
			     profile_string(profile, event_at(perf, chosen)), list);
}

/* The period of a clock is time. Returns -1 if the samples are all that there is to count. */
static int add_event_metric(struct profile *profile, bool has_period, bool was_named)
{
	const char *event = profile_string(profile, profile->info.event);
	bool is_time = has_period && (strcmp(event, "cpu-clock") == 0 || strcmp(event, "task-clock") == 0);
	const char *name = is_time && !was_named ? METRIC_TIME : event;

	if (!has_period && !was_named)
		return -1;
	if (!*name || strcmp(name, METRIC_SAMPLES) == 0)
		name = "period";
	profile->info.default_metric = profile_add_string(profile, name);
	return profile_add_metric(profile, name, is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
}

static void build(const struct perf *perf)
{
	struct profile *profile = perf->reading->profile;
	int samples = profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
	uint32_t wanted = find_wanted_event(perf);
	uint32_t chosen = wanted == TABLE_ABSENT ? 0 : wanted;

	if (!perf->events.len)
		return;
	profile->info.event = event_at(perf, chosen);
	const struct event_tally *all = table_value(&perf->events, chosen);
	int metric = add_event_metric(profile, all->has_period, wanted != TABLE_ABSENT);
	for (size_t i = 0; i < perf->stacks.len; i++) {
		const struct tally_key *key = table_key(&perf->stacks, i);
		const struct event_tally *tally = table_value(&perf->stacks, i);

		if (key->event != profile->info.event)
			continue;
		uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &key->thread), key->stack);
		profile_add_value(profile, sample, samples, tally->samples);
		if (metric >= 0)
			profile_add_value(profile, sample, metric, tally->weight);
	}
	if (wanted == TABLE_ABSENT)
		name_other_events(perf, chosen);
}

static struct error *read_perf(struct reading *reading)
{
	struct perf perf = {
		.reading = reading,
		.stacks = TABLE(struct tally_key, struct event_tally),
		.events = TABLE(string_id, struct event_tally),
	};
	struct error *error = NULL;
	struct text_span line;

	while (!error && source_line(&reading->source, &line))
		error = read_line(&perf, line);
	if (!error)
		error = close_sample(&perf);
	if (!error) {
		build(&perf);
		reading_report_skipped(reading, "a sample's header or a frame, as 'perf script' prints them");
	}
	table_deinit(&perf.stacks);
	table_deinit(&perf.events);
	vec_free(&perf.frames);
	vec_free(&perf.stack);
	return error_wrap(error, "line %zu", reading->source.line);
}

const struct reader perf_reader = { recognizes, read_perf };
