/* Chrome's trace events. A thread's slices nest, and the innermost at each moment gets the time. */
#include "formats/tracks/tracks.h"

#include <math.h>

#define AGAIN ": export the trace again"

struct slice {
	double start, end; /* microseconds */
	string_id name;
	uint32_t frame; /* in our files, a position in "frames" plus 1, or 0 for none */
	uint32_t order;
	bool is_ours;
};

/* IDs may be words, so they are kept as text. */
struct owner {
	string_id pid, tid;
};

struct strand {
	string_id name;
	struct VEC(struct slice) slices;
	struct u32_vec open; /* those that were begun and not ended */
	struct track_rows rows;
};

struct event {
	struct owner owner;
	string_id phase, name, argument;
	double at, length, frame;
};

struct trace {
	struct reading *reading;
	struct event event;
	struct table strands; /* struct owner -> struct strand */
	struct table process_names;
	double last;
	size_t undated, endless, unmatched, sampled, clipped;
	/* From our key. */
	bool is_timed;
	double scale, track;
	struct frame_fields frame;
	struct u32_vec frames, nodes;
	struct track_rows rows;
	struct tracks tracks;
	/* The stacks of the slices. */
	struct table known;
	struct paths paths;
};

static bool recognizes(const struct source *source)
{
	return json_starts_with_key(source, "traceEvents") ||
	       (json_starts_as_list(source) &&
		memmem(source_peek(source).bytes, source_peek(source).size, "\"ph\"", 4));
}

static struct error *begin_event(struct reading *reading, void *base)
{
	((struct trace *)base)->event = (struct event){ .at = NAN, .length = NAN, .frame = -1 };
	return NULL;
}

static struct error *add_event(struct reading *reading, void *base)
{
	struct trace *trace = base;
	const struct event *event = &trace->event;
	const char *name = profile_string(reading->profile, event->name);
	char phase = *profile_string(reading->profile, event->phase);

	trace->sampled += phase == 'P';
	if (phase == 'M' && strcmp(name, "process_name") == 0)
		*(string_id *)table_put(&trace->process_names, &event->owner.pid, NULL) = event->argument;
	if (phase == 'M' ? strcmp(name, "thread_name") != 0 : phase != 'X' && phase != 'B' && phase != 'E')
		return NULL;
	struct strand *strand = table_put(&trace->strands, &event->owner, NULL);
	double end = event->at + (phase == 'X' ? fmax(event->length, 0) : 0);
	if (phase == 'M') {
		strand->name = event->argument;
		return NULL;
	}
	trace->undated += isnan(event->at) != 0;
	if (isnan(event->at))
		return NULL;
	trace->endless += phase == 'X' && isnan(event->length);
	trace->last = fmax(trace->last, end);
	if (phase == 'E' && strand->open.len)
		strand->slices.items[strand->open.items[--strand->open.len]].end = end;
	else if (phase == 'E')
		trace->unmatched++;
	else
		vec_push(&strand->slices, { event->at, end, event->name, json_to_u32(event->frame),
					    (uint32_t)strand->slices.len, event->frame >= 0 });
	if (phase == 'B')
		vec_push(&strand->open, (uint32_t)strand->slices.len - 1);
	return reading_check_depth(strand->open.len);
}

static struct error *add_frame(struct reading *reading, void *base)
{
	struct trace *trace = base;
	struct frame frame = info_take_frame(reading->profile, &trace->frame);

	vec_push(&trace->frames, profile_add_frame(reading->profile, &frame));
	return NULL;
}

static struct error *add_rows(struct reading *reading, void *base)
{
	struct trace *trace = base;
	AUTO_FREE char *pid = mem_printf("%u", json_to_u32(trace->rows.thread.pid));
	AUTO_FREE char *tid = mem_printf("%u", json_to_u32(trace->track));
	struct owner owner = { profile_add_string(reading->profile, pid), profile_add_string(reading->profile, tid) };
	struct strand *strand = table_put(&trace->strands, &owner, NULL);

	track_rows_deinit(&strand->rows);
	strand->rows = trace->rows;
	trace->rows = (struct track_rows){ 0 };
	return NULL;
}

#define AT(field) offsetof(struct trace, field)

static const struct json_rule argument_rules[] = { { "name", JSON_STRING, AT(event.argument), .is_loose = true },
						   { 0 } };

static const struct json_rule event_rules[] = {
	{ "ph", JSON_STRING, AT(event.phase) },
	{ "pid", JSON_STRING, AT(event.owner.pid), .is_loose = true },
	{ "tid", JSON_STRING, AT(event.owner.tid), .is_loose = true },
	{ "name", JSON_STRING, AT(event.name), .is_loose = true },
	{ "ts", JSON_NUMBER, AT(event.at) },
	{ "dur", JSON_NUMBER, AT(event.length) },
	{ "ft", JSON_NUMBER, AT(event.frame), .is_loose = true },
	{ "args", JSON_OBJECT, 0, argument_rules, .is_loose = true },
	{ 0 },
};

static const struct json_rule thread_rules[] = {
	{ "track", JSON_NUMBER, AT(track) },
	{ "rows", JSON_OBJECT, AT(rows), track_rules },
	{ 0 },
};

static const struct json_rule our_rules[] = {
	{ "timed", JSON_BOOL, AT(is_timed) },
	{ "scale", JSON_NUMBER, AT(scale) },
	{ "frames", JSON_ARRAY, 0, JSON_EACH(AT(frame), info_frame_rules, add_frame) },
	{ "nodes", JSON_INDICES, AT(nodes) },
	{ "threads", JSON_ARRAY, 0, JSON_EACH(0, thread_rules, add_rows) },
	{ NULL, JSON_INCLUDE, AT(tracks.info), info_rules },
	{ 0 },
};

static const struct json_rule rules[] = {
	{ "traceEvents", JSON_ARRAY, 0, JSON_EACH(0, event_rules, add_event, begin_event) },
	{ "flametap", JSON_OBJECT, 0, our_rules },
	{ 0 },
};

static int by_nesting(const void *left, const void *right)
{
	const struct slice *a = left;
	const struct slice *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->order, b->order);
}

/* Nodes are numbers plus 1, as in struct paths. */
static uint32_t node_within(struct trace *trace, uint32_t parent, const struct slice *slice)
{
	struct profile *profile = trace->reading->profile;
	struct path_node node = { parent };
	struct frame frame = { .name = slice->name };
	bool added;

	if (slice->is_ours && trace->tracks.info.version >= 1 && slice->frame <= trace->frames.len) {
		if (!slice->frame)
			return parent;
		node.frame = trace->frames.items[slice->frame - 1];
	} else {
		frame.kind = reading_guess_kind(profile, &frame);
		node.frame = profile_add_frame(profile, &frame);
	}
	uint32_t number = table_insert(&trace->known, &node, &added);
	if (added)
		vec_push(&trace->paths.nodes, node);
	return number + 1;
}

struct level {
	double end;
	uint32_t node;
};

struct sweep {
	struct track *track;
	double now;
	struct VEC(struct level) open;
};

/* Gives the time until then to the innermost slices. */
static struct error *advance(struct trace *trace, struct sweep *sweep, double until)
{
	while (sweep->open.len) {
		struct level top = vec_last(&sweep->open);
		double end = fmin(top.end, until);
		struct tick tick = { track_time(sweep->now * trace->scale), (end - sweep->now) * trace->scale };

		if (tick.weight > 0) {
			TRY(paths_stack(trace->reading, &trace->paths, top.node, trace->tracks.info.version >= 1,
					&tick.sample));
			vec_push(&sweep->track->ticks, tick);
			sweep->now = end;
		}
		if (top.end > until)
			break;
		sweep->open.len--;
	}
	sweep->now = until;
	return NULL;
}

static void sweep_deinit(struct sweep *sweep)
{
	vec_free(&sweep->open);
}

static struct error *add_ticks(struct trace *trace, struct strand *strand, struct track *track)
{
	CLEANUP(sweep_deinit) struct sweep sweep = { track };

	trace->unmatched += strand->open.len;
	vec_each (open, &strand->open)
		strand->slices.items[*open].end = trace->last;
	vec_sort(&strand->slices, by_nesting);
	vec_each (slice, &strand->slices) {
		/* Sums of fractions miss by a little, so a neighbour may seem to start before the last has ended. */
		TRY(advance(trace, &sweep, slice->start));
		while (sweep.open.len && vec_last(&sweep.open).end < fmin(slice->start + 1e-3, slice->end))
			sweep.open.len--;
		struct level outer = sweep.open.len ? vec_last(&sweep.open) : (struct level){ INFINITY };
		trace->clipped += slice->end > outer.end + 1;
		vec_push(&sweep.open, { fmin(slice->end, outer.end), node_within(trace, outer.node, slice) });
		TRY(reading_check_depth(sweep.open.len));
	}
	return advance(trace, &sweep, INFINITY);
}

static struct thread thread_of(const struct trace *trace, const struct owner *owner, const struct strand *strand)
{
	const struct profile *profile = trace->reading->profile;
	const string_id *process = table_get(&trace->process_names, &owner->pid);
	struct thread thread = { json_to_u32(strtod(profile_string(profile, owner->pid), NULL)),
				 json_to_u32(strtod(profile_string(profile, owner->tid), NULL)), process ? *process : 0,
				 strand->name };

	thread.name = thread.name || thread.tid ? thread.name : owner->tid;
	return thread;
}

/* A node that is wrong ends the list, and then the rows are not believed. */
static void add_our_paths(const struct trace *trace, struct paths *paths)
{
	for (size_t i = 0; i + 1 < trace->nodes.len; i += 2) {
		const uint32_t *node = &trace->nodes.items[i];

		if (node[0] > paths->nodes.len || node[1] >= trace->frames.len)
			return;
		vec_push(&paths->nodes, { node[0], trace->frames.items[node[1]] });
	}
}

static void trace_deinit(struct trace *trace)
{
	for (size_t i = 0; i < trace->strands.len; i++) {
		struct strand *strand = table_value(&trace->strands, i);

		vec_free(&strand->slices);
		vec_free(&strand->open);
		track_rows_deinit(&strand->rows);
	}
	table_deinit(&trace->strands);
	table_deinit(&trace->process_names);
	table_deinit(&trace->known);
	vec_free(&trace->frames);
	vec_free(&trace->nodes);
	track_rows_deinit(&trace->rows);
	tracks_deinit(&trace->tracks);
	paths_deinit(&trace->paths);
}

static struct error *add_tracks(struct trace *trace)
{
	const struct info_fields *info = &trace->tracks.info;
	bool is_ours = info->version >= 1 && trace->scale > 0;
	enum unit unit = is_ours && info->metrics.len
				 ? info->metrics.items[info_weighing_metric(trace->reading->profile, info)].unit
				 : UNIT_NANOSECONDS;
	size_t ticks = 0;

	trace->scale = is_ours ? trace->scale : 1e3;
	trace->tracks.slack = trace->scale;
	trace->tracks.is_timed = !is_ours || trace->is_timed;
	for (size_t i = 0; i < trace->strands.len; i++) {
		struct strand *strand = table_value(&trace->strands, i);

		vec_push(&trace->tracks.list, { thread_of(trace, table_key(&trace->strands, i), strand),
						unit == UNIT_OTHER ? UNIT_COUNT : unit, .rows = strand->rows });
		strand->rows = (struct track_rows){ 0 };
		TRY(add_ticks(trace, strand, &vec_last(&trace->tracks.list)));
		vec_free(&strand->slices);
		ticks += vec_last(&trace->tracks.list).ticks.len;
	}
	if (!ticks && !is_ours)
		return error_new("it is a Chrome trace with no events that last (B, E or X): for V8's samples, save a "
				 ".cpuprofile");
	return NULL;
}

static struct error *read_trace(struct reading *reading)
{
	CLEANUP(paths_deinit) struct paths ours = { 0 };
	CLEANUP(trace_deinit)
	struct trace trace = {
		.reading = reading,
		.strands = TABLE(struct owner, struct strand),
		.process_names = TABLE(string_id, string_id),
		.known = TABLE_OF_KEYS(struct path_node),
	};

	if (json_starts_as_list(&reading->source))
		TRY(json_read_list(reading, &rules[0], &trace));
	else
		TRY(json_read_source(reading, rules, &trace));
	TRY(add_tracks(&trace));
	if (trace.unmatched)
		reading_warn(reading,
			     "%zu events lack their beginning, and are skipped, or their end, and last to the end",
			     trace.unmatched);
	if (trace.undated)
		reading_warn(reading, "%zu events have no \"ts\", and are skipped", trace.undated);
	if (trace.endless)
		reading_warn(reading, "%zu events have no \"dur\", and are skipped", trace.endless);
	if (trace.clipped)
		reading_warn(reading, "%zu events outlast the one that they begin in, and end with it", trace.clipped);
	if (trace.sampled)
		reading_warn(reading, "its samples (P events) are not read: for V8's, save a .cpuprofile");
	add_our_paths(&trace, &ours);
	return tracks_enter(reading, &trace.tracks, &ours);
}

const struct reader trace_reader = { recognizes, read_trace };
