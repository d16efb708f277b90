/* The call graph of OCaml's landmarks library, which its viewer draws. All threads are merged into one tree. */
#include "base/clock.h"
#include "base/json.h"
#include "formats/format.h"
#include "profile/functions.h"
#include "profile/tree.h"

#include <math.h>

/* `distrib` is a list of values, and we have a histogram, so it gets at most this many that follow the histogram. */
enum { MAX_DISTRIB_VALUES = 1000 };

enum column { COLUMN_WEIGHT, COLUMN_TIME, COLUMN_SAMPLES, COLUMN_CALLS, COLUMN_BYTES, COLUMNS };

struct graph {
	const struct profile *profile;
	const struct functions *functions;
	const struct tree *tree;
	struct json json;
	uint32_t *busiest; /* for each function: its node with the most calls, under which its samplers go */
	double *cpu_time; /* for each node */
};

struct node {
	size_t id;
	const char *kind, *landmark_id, *name, *location;
	double calls, time, cpu_time, bytes;
};

/* It leaves the object open after `children`'s bracket. */
static void open_node(struct json *json, const struct node *node)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_uint(json, "id", node->id);
	json_string(json, "kind", node->kind);
	json_string(json, "landmark_id", node->landmark_id);
	json_string(json, "name", node->name);
	json_string(json, "location", node->location);
	json_number(json, "calls", round(node->calls));
	json_number(json, "time", node->time);
	json_number(json, "sys_time", node->cpu_time / NS_PER_S);
	json_number(json, "allocated_bytes", round(node->bytes));
	json_uint(json, "allocated_bytes_major", 0);
	json_open(json, "children", '[');
}

static double bucket_middle(int bucket)
{
	return bucket ? (ldexp(3, bucket - 1) - 1) / 2 : 0;
}

/* The values are the middles of their buckets, moved so that their mean is the true one. */
static void write_distrib(struct json *json, const struct distribution *distribution)
{
	double mean = distribution->count > 0 ? distribution->sum / distribution->count : 0;
	double total = 0;
	double sum = 0;
	double seen = 0;
	size_t written = 0;

	for (int bucket = 0; bucket < DISTRIBUTION_BUCKETS; bucket++) {
		total += distribution->buckets[bucket];
		sum += distribution->buckets[bucket] * bucket_middle(bucket);
	}
	for (int bucket = 0; bucket < DISTRIBUTION_BUCKETS && total > 0; bucket++) {
		double middle = bucket_middle(bucket);

		seen += distribution->buckets[bucket] * fmin(MAX_DISTRIB_VALUES / total, 1);
		for (; (double)written < round(seen); written++)
			json_number(json, NULL,
				    mean > 0 && sum > 0 ? middle * total / sum * mean : middle - sum / total + mean);
	}
}

static void close_node(struct json *json, const struct distribution *distribution)
{
	json_close(json, ']');
	json_open(json, "distrib", '[');
	if (distribution)
		write_distrib(json, distribution);
	json_close(json, ']');
	json_close(json, '}');
}

static char *location_of(const struct profile *profile, const struct frame *frame)
{
	uint32_t line = frame->start_line ? frame->start_line : frame->line;
	const char *place = profile_string(profile, frame->file ? frame->file : frame->module);

	return frame->file && line ? mem_printf("%s:%u", place, line) : mem_string(place);
}

static const struct frame *frame_of(const struct graph *graph, uint32_t function)
{
	return profile_frame(graph->profile, graph->functions->frame[function]);
}

/* Readers hide a node with no calls, and all below it. So without an exact count it has its samples, and at least 1. */
static double calls_of(const struct graph *graph, uint32_t id)
{
	double exact = tree_self(graph->tree, id, COLUMN_CALLS);

	return exact > 0 ? exact : fmax(tree_total(graph->tree, id, COLUMN_SAMPLES), 1);
}

static void write_tree_node(struct graph *graph, uint32_t id)
{
	const struct profile *profile = graph->profile;
	const struct tree *tree = graph->tree;
	uint32_t function = tree->nodes[id].key;
	AUTO_FREE char *landmark_id = id ? mem_printf("%u", function + 1) : mem_string("");
	AUTO_FREE char *location = id ? location_of(profile, frame_of(graph, function)) : mem_string("");
	struct node node = {
		.id = id,
		.kind = id ? "normal" : "root",
		.landmark_id = landmark_id,
		.name = id ? profile_string(profile, frame_of(graph, function)->name) : "ROOT",
		.location = location,
		.calls = calls_of(graph, id),
		.time = tree_total(tree, id, COLUMN_TIME),
		.cpu_time = graph->cpu_time[id],
		.bytes = tree_total(tree, id, COLUMN_BYTES),
	};

	open_node(&graph->json, &node);
	tree_each_child (child, tree, id)
		json_uint(&graph->json, NULL, child);
	for (size_t i = 0; i < profile->distributions.len; i++) {
		if (graph->busiest[graph->functions->of_frame[profile->distributions.items[i].frame]] == id)
			json_uint(&graph->json, NULL, tree->len + i);
	}
	close_node(&graph->json, NULL);
}

static void write_sampler(struct graph *graph, size_t position)
{
	const struct distribution *distribution = &graph->profile->distributions.items[position];
	const struct frame *frame = profile_frame(graph->profile, distribution->frame);
	AUTO_FREE char *name =
		mem_printf("%s:arg%u", profile_string(graph->profile, frame->name), distribution->argument);
	AUTO_FREE char *landmark_id = mem_printf("%zu", graph->functions->count + position + 1);
	AUTO_FREE char *location = location_of(graph->profile, frame);
	struct node node = { graph->tree->len + position, "sampler", landmark_id, name, location, distribution->count };

	open_node(&graph->json, &node);
	close_node(&graph->json, distribution);
}

static void survey(struct graph *graph, bool has_time)
{
	const struct tree *tree = graph->tree;

	for (uint32_t id = (uint32_t)tree->len; id-- > 0;) {
		uint32_t function = tree->nodes[id].key;
		bool waits = id && profile_frame_is_wait(graph->profile, graph->functions->frame[function]);

		graph->cpu_time[id] += has_time && !waits ? tree_self(tree, id, COLUMN_TIME) : 0;
		if (!id)
			break;
		graph->cpu_time[tree->nodes[id].parent] += graph->cpu_time[id];
		double calls = tree_self(tree, id, COLUMN_CALLS);
		if (!graph->busiest[function] || calls >= tree_self(tree, graph->busiest[function], COLUMN_CALLS))
			graph->busiest[function] = id;
	}
}

/* The viewer draws nothing without `time`, so in a profile that has none it holds the weight. */
static int time_metric(const struct profile *profile)
{
	int weight = profile_default_metric(profile);
	int time = profile_find_metric(profile, METRIC_TIME);

	return time < 0 || profile->metrics.items[weight].unit == UNIT_NANOSECONDS ? weight : time;
}

void landmarks_write(const struct profile *profile, const struct write_options *options, struct output *out)
{
	const int metrics[COLUMNS] = {
		profile_default_metric(profile),
		time_metric(profile),
		profile_find_metric(profile, METRIC_SAMPLES),
		profile_find_metric(profile, METRIC_CALLS),
		profile_find_metric(profile, METRIC_BYTES),
	};
	AUTO(functions) functions = functions_create(profile);
	AUTO(tree)
	tree = tree_create(profile, &(struct tree_options){ .key_of_frame = functions->of_frame,
							    .metrics = metrics,
							    .metric_count = COLUMNS });
	AUTO_FREE uint32_t *busiest = mem_array(functions->count, sizeof(*busiest));
	AUTO_FREE double *cpu_time = mem_array(tree->len, sizeof(*cpu_time));
	struct graph graph = { profile, functions, tree, { out }, busiest, cpu_time };

	survey(&graph,
	       metrics[COLUMN_TIME] >= 0 && profile->metrics.items[metrics[COLUMN_TIME]].unit == UNIT_NANOSECONDS);
	json_open(&graph.json, NULL, '{');
	json_string(&graph.json, "label",
		    options->flame.title ? options->flame.title : profile_string(profile, profile->info.target));
	json_uint(&graph.json, "root", 0);
	json_open(&graph.json, "nodes", '[');
	for (uint32_t id = 0; id < tree->len; id++)
		write_tree_node(&graph, id);
	for (size_t i = 0; i < profile->distributions.len; i++)
		write_sampler(&graph, i);
	json_close(&graph.json, ']');
	json_close(&graph.json, '}');
	output_char(out, '\n');
}
