/* The text of `perf script`: a header, then frames from the leaf, for each sample. */
#include "formats/input/reading.h"
#include "formats/perf_script/extras.h"
#include "formats/perf_script/frame.h"
#include "formats/perf_script/header.h"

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
	bool has_period, is_chosen;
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
		if (is_ignored(line))
			continue;
		if (perf_parse_header(line, &header)
			    ? !memchr(header.command.bytes, ';', header.command.size)
			    : perf_has_address_column(line) && !memchr(line.bytes, ';', line.size))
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
		bool shares_address = i + 1 < perf->frames.len && pending[1].address == pending->address;

		/* perf also says "(inlined)" of a function whose symbol has another name than its DWARF. */
		pending->frame.inlined &= shares_address;
		/* "(inlined)" stands where the module would. */
		if (!pending->frame.module && shares_address)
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
	if (span_starts_with(header->event, "PERF_RECORD_") ||
	    span_starts_with(span_trim(header->rest), "PERF_RECORD_"))
		return NULL;
	perf->is_open = true;
	perf->frames.len = 0;
	perf->sample = (struct event_tally){ 1, header->has_period ? header->period : 1, header->has_period };
	perf->key = (struct tally_key){ .thread = { header->pid, header->tid } };
	TRY(reading_add_name(perf->reading, header->event.bytes, header->event.size, &perf->key.event));
	TRY(reading_add_name(perf->reading, header->command.bytes, header->command.size, &perf->key.thread.name));
	perf->key.thread.process = perf->key.thread.name;
	struct text_span rest = header->rest;
	TRY(perf_cut_extras(&rest));
	perf->frame_is_from_header =
		perf_parse_sampled_frame(rest, memchr(header->event.bytes, ':', header->event.size), &frame);
	return perf->frame_is_from_header ? add_frame(perf, &frame) : NULL;
}

static struct error *read_line(struct perf *perf, struct text_span line)
{
	struct perf_header header;
	struct perf_location location;
	struct perf_frame frame;

	if (is_ignored(line) || perf_is_extra_line(line))
		return NULL;
	if (perf_parse_header(line, &header))
		return open_sample(perf, &header);
	TRY(perf_cut_extras_of_line(&line));
	if (!line.size)
		return NULL;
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

static string_id on_any_core(struct profile *profile, string_id event)
{
	char *name = (char *)profile_string(profile, event);
	struct text_span common = perf_event_on_any_core((struct text_span){ name, strlen(name) });

	return interner_add(&profile->strings, common.bytes, common.size);
}

/* Marks the events that go by this name, and returns how many do. */
static size_t choose_events(struct perf *perf, string_id name)
{
	size_t count = 0;

	for (size_t i = 0; i < perf->events.len; i++) {
		struct event_tally *tally = table_value(&perf->events, i);

		tally->is_chosen =
			event_at(perf, i) == name || on_any_core(perf->reading->profile, event_at(perf, i)) == name;
		count += tally->is_chosen;
	}
	return count;
}

/* Returns whether the user named the event. Otherwise it is the first, on every kind of core. */
static bool settle_event(struct perf *perf)
{
	struct profile *profile = perf->reading->profile;
	const char *wanted = perf->reading->request->metric;

	profile->info.event = profile_add_string(profile, wanted ? wanted : "");
	if (profile->info.event && choose_events(perf, profile->info.event))
		return true;
	profile->info.event = on_any_core(profile, event_at(perf, 0));
	if (choose_events(perf, profile->info.event) == 1)
		profile->info.event = event_at(perf, 0);
	return false;
}

static void name_other_events(const struct perf *perf)
{
	const struct profile *profile = perf->reading->profile;
	AUTO_FREE char *list = mem_string("");

	for (uint32_t i = 0; i < perf->events.len; i++) {
		const struct event_tally *tally = table_value(&perf->events, i);

		if (tally->is_chosen)
			continue;
		AUTO_FREE char *head = list;
		list = mem_printf("%s%s%s (%.0f samples)", head, *head ? ", " : "",
				  profile_string(profile, event_at(perf, i)), tally->samples);
	}
	if (*list)
		reading_warn(perf->reading, "read the event %s; it also has %s, which --metric picks",
			     profile_string(profile, profile->info.event), list);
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

static struct error *build(struct perf *perf)
{
	struct profile *profile = perf->reading->profile;
	int samples = profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);

	if (!perf->events.len && perf->reading->skipped)
		return error_new(
			"no line starts a sample: give 'perf script -F' the field time, or comm, tid and event");
	if (!perf->events.len)
		return NULL;
	bool was_named = settle_event(perf);
	bool has_period = false;
	for (size_t i = 0; i < perf->events.len; i++) {
		const struct event_tally *tally = table_value(&perf->events, i);

		has_period |= tally->is_chosen && tally->has_period;
	}
	int metric = add_event_metric(profile, has_period, was_named);
	for (size_t i = 0; i < perf->stacks.len; i++) {
		const struct tally_key *key = table_key(&perf->stacks, i);
		const struct event_tally *tally = table_value(&perf->stacks, i);

		if (!((const struct event_tally *)table_get(&perf->events, &key->event))->is_chosen)
			continue;
		uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &key->thread), key->stack);
		profile_add_value(profile, sample, samples, tally->samples);
		if (metric >= 0)
			profile_add_value(profile, sample, metric, tally->weight);
	}
	if (!was_named)
		name_other_events(perf);
	if (!profile->frames.len)
		reading_warn(perf->reading, "its samples have no frames: give 'perf script -F' the fields ip and sym");
	reading_report_skipped(perf->reading, "a sample's header or a frame, as 'perf script' prints them");
	return NULL;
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
	error = error ? error_wrap(error, "line %zu", reading->source.line) : build(&perf);
	table_deinit(&perf.stacks);
	table_deinit(&perf.events);
	vec_free(&perf.frames);
	vec_free(&perf.stack);
	return error;
}

const struct reader perf_reader = { recognizes, read_perf };
