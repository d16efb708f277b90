/* Chrome's trace events: each thread is a flame chart of complete events, which is what Perfetto draws.
 * Times are whole microseconds, since a reader's rounding of fractions can make neighbours overlap. */
#include "formats/format.h"
#include "formats/info/info.h"
#include "formats/tracks/schedule.h"
#include "profile/metrics.h"

#include <math.h>

/* Microseconds. Readers count nanoseconds in 63 bits. */
#define LONGEST_LANE 1e15

struct slice {
	uint32_t frame; /* its number plus 1, or 0 in an empty stack */
	double start, end;
};

struct writing {
	const struct profile *profile;
	struct schedule schedule;
	struct json json;
	double scale; /* the weight that a microsecond stands for */
	double *written; /* of each sample's weight */
	struct VEC(struct slice) slices; /* of one lane, each after those that hold it */
	struct VEC(size_t) open;
};

static void open_event(struct writing *writing, const struct lane *lane, const char *phase, const char *name)
{
	struct json *json = &writing->json;

	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "ph", phase);
	json_uint(json, "pid", schedule_thread(&writing->schedule, lane).pid);
	json_uint(json, "tid", lane->tid);
	json_string(json, "name", name);
}

static void write_metadata(struct writing *writing, const struct lane *lane, const char *name, const char *key,
			   const char *value)
{
	open_event(writing, lane, "M", name);
	json_open(&writing->json, "args", '{');
	json_string(&writing->json, key, value);
	json_close(&writing->json, '}');
	json_close(&writing->json, '}');
}

static void write_process(struct writing *writing, const struct lane *lane)
{
	const struct schedule *schedule = &writing->schedule;
	AUTO_FREE char *label = schedule->unit == UNIT_NANOSECONDS
					? mem_string("no timeline")
					: mem_printf("no timeline: 1 us stands for %g %s", writing->scale,
						     metric_name(writing->profile, schedule->metric));

	write_metadata(writing, lane, "process_name", "name", schedule_process_name(schedule, lane));
	if (!schedule->is_timed)
		write_metadata(writing, lane, "process_labels", "labels", label);
}

static void write_slice(struct writing *writing, const struct lane *lane, const struct slice *slice)
{
	const struct profile *profile = writing->profile;
	const struct frame *frame = slice->frame ? profile_frame(profile, slice->frame - 1) : NULL;
	struct json *json = &writing->json;

	open_event(writing, lane, "X", frame ? profile_string(profile, frame->name) : "[unknown]");
	json_string(json, "cat", frame_kind_name(frame ? frame->kind : FRAME_MARKER));
	json_uint(json, "ts", (uint64_t)slice->start);
	json_uint(json, "dur", (uint64_t)(slice->end - slice->start));
	json_uint(json, "ft", slice->frame);
	if (frame && (frame->file || frame->module)) {
		json_open(json, "args", '{');
		json_string(json, "in", basename(profile_string(profile, frame->file ? frame->file : frame->module)));
		json_number_if_any(json, "line", frame->line ? frame->line : frame->start_line);
		json_close(json, '}');
	}
	json_close(json, '}');
}

/* Frames that the last stack had too go on as the same slices. */
static void add_slices(struct writing *writing, struct stack stack, double start, double end)
{
	size_t level = 0;

	for (; level < (stack.depth ? stack.depth : 1); level++) {
		uint32_t frame = stack.depth ? stack.frames[level] + 1 : 0;
		struct slice *last =
			level < writing->open.len ? &writing->slices.items[writing->open.items[level]] : NULL;

		if (last && last->frame == frame && last->end == start) {
			last->end = end;
			continue;
		}
		writing->open.len = level;
		vec_push(&writing->open, writing->slices.len);
		vec_push(&writing->slices, { frame, start, end });
	}
	writing->open.len = level;
}

/* A sample lasts for its weight, so it may have to wait for the one before. One that comes a little late is moved up,
 * since the timer's jitter would otherwise cut every slice into single samples. */
static void write_lane(struct writing *writing, const struct lane *lane)
{
	const struct profile *profile = writing->profile;
	double jitter = profile->info.period / 2 / writing->scale;
	double end = 0;

	writing->slices.len = writing->open.len = 0;
	vec_each (tick, &lane->ticks) {
		double *written = &writing->written[tick->sample];
		double length = round((*written + tick->weight) / writing->scale) - round(*written / writing->scale);
		double start = fmin(round((double)tick->at / writing->scale), LONGEST_LANE);

		*written += tick->weight;
		if (length <= 0)
			continue;
		start = writing->slices.len && start < end + jitter ? end : start;
		start = fmax(start, end);
		end = start + length;
		add_slices(writing, profile_stack(profile, profile_sample(profile, tick->sample)->stack), start, end);
	}
	write_metadata(writing, lane, "thread_name", "name", schedule_thread_name(&writing->schedule, lane));
	vec_each (slice, &writing->slices)
		write_slice(writing, lane, slice);
}

static void write_paths(struct writing *writing, uint32_t *node_of_stack)
{
	const struct profile *profile = writing->profile;
	AUTO_TABLE struct table nodes = TABLE_OF_KEYS(struct path_node);
	struct json *json = &writing->json;

	json_open(json, "nodes", '[');
	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		uint32_t number = profile_sample(profile, sample)->stack;
		struct stack stack = profile_stack(profile, number);
		uint32_t last = 0;

		for (size_t level = 0; level < stack.depth; level++) {
			struct path_node node = { last, stack.frames[level] };
			bool added;

			last = table_insert(&nodes, &node, &added) + 1;
			if (added) {
				json_uint(json, NULL, node.parent);
				json_uint(json, NULL, node.frame);
			}
		}
		node_of_stack[number] = last;
	}
	json_close(json, ']');
}

static void write_our_key(struct writing *writing)
{
	const struct profile *profile = writing->profile;
	AUTO_FREE uint32_t *node_of_stack = mem_array(interner_count(&profile->stacks), sizeof(*node_of_stack));
	struct json *json = &writing->json;

	json_open(json, "flametap", '{');
	info_write(json, profile);
	json_bool(json, "timed", writing->schedule.is_timed);
	json_number(json, "scale", writing->scale);
	json_open(json, "frames", '[');
	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		json_break(json);
		json_open(json, NULL, '{');
		info_write_frame(json, profile, profile_frame(profile, frame));
		json_close(json, '}');
	}
	json_close(json, ']');
	write_paths(writing, node_of_stack);
	json_open(json, "threads", '[');
	vec_each (lane, &writing->schedule.lanes) {
		json_break(json);
		json_open(json, NULL, '{');
		json_uint(json, "track", lane->tid);
		json_open(json, "rows", '{');
		schedule_write_rows(&writing->schedule, lane, node_of_stack, json);
		json_close(json, '}');
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

void trace_write(const struct profile *profile, const struct write_options *options, struct output *out)
{
	int metric = profile_default_metric(profile);
	bool is_time = metric >= 0 && profile->metrics.items[metric].unit == UNIT_NANOSECONDS;
	AUTO_FREE double *written = mem_array(profile->samples.len, sizeof(*written));
	AUTO_TABLE struct table processes = TABLE_OF_KEYS(uint32_t);
	struct writing writing = { profile, schedule_init(profile, is_time), { out }, is_time ? 1e3 : 1, written };
	struct json *json = &writing.json;

	while (writing.schedule.lanes.items[0].weight / writing.scale > LONGEST_LANE)
		writing.scale *= 1e3;
	json_open(json, NULL, '{');
	json_open(json, "traceEvents", '[');
	vec_each (lane, &writing.schedule.lanes) {
		bool added;

		table_insert(&processes, &(uint32_t){ schedule_thread(&writing.schedule, lane).pid }, &added);
		if (added)
			write_process(&writing, lane);
		write_lane(&writing, lane);
	}
	json_close(json, ']');
	json_break(json);
	write_our_key(&writing);
	json_close(json, '}');
	output_char(out, '\n');
	vec_free(&writing.slices);
	vec_free(&writing.open);
	schedule_deinit(&writing.schedule);
}
