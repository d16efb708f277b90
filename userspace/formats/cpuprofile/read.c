/* V8's .cpuprofile: a tree of nodes, and the leaf node and time of each sample. The old layout nests the nodes. */
#include "base/text.h"
#include "formats/input/json_reader.h"

#include <math.h>

#define NO_NODE UINT32_MAX
#define NS_PER_US 1000
#define AGAIN ": save the profile again"

struct node {
	uint64_t id;
	string_id name, url;
	double line, column; /* count from 0 */
	double hits;
	uint32_t parent; /* its position, or NO_NODE */
	uint32_t frame; /* NO_NODE for the root, which is no function */
	double samples, time;
};

struct link {
	uint64_t parent, child;
};

struct cpuprofile {
	struct VEC(struct node) nodes;
	struct VEC(struct link) links;
	struct table positions; /* of nodes, by ID */
	struct u32_vec samples;
	struct double_vec deltas, timestamps;
	double start, end;
	/* The node that is being read, and those that it is nested in. */
	struct node node;
	struct u32_vec open;
	struct u32_vec children;
	uint64_t parent_id;
};

#define AT(field) offsetof(struct cpuprofile, field)

static bool recognizes(const struct source *source)
{
	return json_starts_with_key(source, "functionName") || json_starts_with_key(source, "timeDeltas") ||
	       (json_starts_with_key(source, "startTime") && json_starts_with_key(source, "samples"));
}

/* A nested node puts aside the fields of its parent, which may go on after it. */
static struct error *open_node(struct reading *reading, void *base)
{
	struct cpuprofile *file = base;

	if (file->open.len)
		file->nodes.items[vec_last(&file->open)] = file->node;
	file->node =
		(struct node){ .line = -1, .column = -1, .parent = file->open.len ? vec_last(&file->open) : NO_NODE };
	file->parent_id = UINT64_MAX;
	vec_push(&file->open, (uint32_t)file->nodes.len);
	vec_push(&file->nodes, file->node);
	return NULL;
}

static uint32_t add_frame(struct profile *profile, const struct node *node)
{
	const char *name = profile_string(profile, node->name);
	const char *url = profile_string(profile, node->url);

	if (strcmp(name, "(root)") == 0)
		return NO_NODE;
	if (strcmp(name, "(idle)") == 0 || strcmp(name, "(program)") == 0)
		return profile_add_marker(profile, name);
	struct frame frame = {
		.name = profile_add_string(profile, *name ? name : "(anonymous)"),
		.file = profile_add_string(profile, text_starts_with(url, "file://") ? url + strlen("file://") : url),
		.start_line = json_to_u32(node->line + 1),
		.start_column = json_to_u32(node->column + 1),
	};
	return profile_add_frame(profile, &frame);
}

static struct error *close_node(struct reading *reading, void *base)
{
	struct cpuprofile *file = base;
	uint32_t position = file->open.items[--file->open.len];
	bool added;

	*(uint32_t *)table_put(&file->positions, &file->node.id, &added) = position;
	if (!added)
		return error_new("two nodes have the ID %llu" AGAIN, (unsigned long long)file->node.id);
	vec_each (child, &file->children)
		vec_push(&file->links, { file->node.id, *child });
	if (file->parent_id != UINT64_MAX)
		vec_push(&file->links, { file->parent_id, file->node.id });
	file->children.len = 0;
	file->node.frame = add_frame(reading->profile, &file->node);
	file->nodes.items[position] = file->node;
	if (file->open.len)
		file->node = file->nodes.items[vec_last(&file->open)];
	return NULL;
}

static const struct json_rule function_rules[] = {
	{ "functionName", JSON_STRING, AT(node.name) },
	{ "url", JSON_STRING, AT(node.url) },
	{ "lineNumber", JSON_NUMBER, AT(node.line) },
	{ "columnNumber", JSON_NUMBER, AT(node.column) },
	{ 0 },
};

static const struct json_rule node_rules[] = {
	{ "id", JSON_UINT64, AT(node.id) },	    { "callFrame", JSON_OBJECT, 0, function_rules },
	{ "hitCount", JSON_NUMBER, AT(node.hits) }, { "children", JSON_INDICES, AT(children) },
	{ "parent", JSON_UINT64, AT(parent_id) },   { 0 },
};

static const struct json_rule nested_node_rules[] = {
	{ NULL, JSON_INCLUDE, 0, function_rules },
	{ "id", JSON_UINT64, AT(node.id) },
	{ "hitCount", JSON_NUMBER, AT(node.hits) },
	{ "children", JSON_ARRAY, 0, JSON_EACH(0, nested_node_rules, close_node, open_node) },
	{ 0 },
};

static const struct json_rule file_rules[] = {
	{ "nodes", JSON_ARRAY, 0, JSON_EACH(0, node_rules, close_node, open_node) },
	{ "head", JSON_OBJECT, 0, nested_node_rules, close_node, open_node },
	{ "samples", JSON_INDICES, AT(samples) },
	{ "timeDeltas", JSON_NUMBERS, AT(deltas) },
	{ "timestamps", JSON_NUMBERS, AT(timestamps) },
	{ "startTime", JSON_NUMBER, AT(start) },
	{ "endTime", JSON_NUMBER, AT(end) },
	{ 0 },
};

static struct error *find_node(const struct cpuprofile *file, uint64_t id, uint32_t *position)
{
	const uint32_t *found = table_get(&file->positions, &id);

	if (!found)
		return error_new("node %llu is used, but is not among the \"nodes\"" AGAIN, (unsigned long long)id);
	*position = *found;
	return NULL;
}

static struct error *link_nodes(struct cpuprofile *file)
{
	vec_each (link, &file->links) {
		uint32_t child = 0;

		TRY(find_node(file, link->child, &child));
		TRY(find_node(file, link->parent, &file->nodes.items[child].parent));
	}
	return NULL;
}

/* Leaves one time for each sample in `timestamps`, or none. They never go back, though deltas can be negative. */
static struct error *settle_times(struct cpuprofile *file)
{
	struct double_vec *times = &file->timestamps;
	size_t count = file->samples.len;
	double at = file->start;

	vec_each (delta, &file->deltas)
		vec_push(times, at += *delta);
	if (!file->deltas.len && times->len == count + 1)
		memmove(times->items, times->items + 1, --times->len * sizeof(*times->items));
	if (times->len && times->len != count)
		return error_new("it has %zu samples but %zu times" AGAIN, count, times->len);
	for (size_t i = 1; i < times->len; i++)
		times->items[i] = fmax(times->items[i], times->items[i - 1]);
	return NULL;
}

/* A sample lasts until the next. The old layout's end is in whole seconds, so its last sample gets the mean. */
static double duration_of(const struct cpuprofile *file, size_t sample)
{
	const double *times = file->timestamps.items;

	if (!file->timestamps.len)
		return 0;
	if (sample + 1 < file->timestamps.len)
		return times[sample + 1] - times[sample];
	if (file->deltas.len && file->end >= times[sample])
		return file->end - times[sample];
	return sample ? (times[sample] - times[0]) / (double)sample : 0;
}

static struct error *count_samples(struct cpuprofile *file)
{
	TRY(settle_times(file));
	for (size_t i = 0; i < file->samples.len; i++) {
		uint32_t position = 0;

		TRY(find_node(file, file->samples.items[i], &position));
		file->nodes.items[position].samples++;
		file->nodes.items[position].time += duration_of(file, i) * NS_PER_US;
	}
	for (size_t i = 0; i < file->nodes.len && !file->samples.len; i++)
		file->nodes.items[i].samples = file->nodes.items[i].hits;
	return NULL;
}

static struct error *add_sample(struct reading *reading, const struct cpuprofile *file, uint32_t leaf)
{
	struct profile *profile = reading->profile;
	AUTO_VEC struct u32_vec frames = { 0 };
	size_t steps = 0;
	uint32_t stack;

	for (uint32_t at = leaf; at != NO_NODE; at = file->nodes.items[at].parent) {
		if (steps == file->nodes.len)
			return error_new("its nodes form a cycle" AGAIN);
		TRY(reading_check_depth(steps++));
		if (file->nodes.items[at].frame != NO_NODE)
			vec_push(&frames, file->nodes.items[at].frame);
	}
	TRY(reading_imply_frames(reading, steps));
	reading_reverse(&frames);
	TRY(reading_add_stack(reading, &profile->stacks, &frames, &stack));
	uint32_t sample = profile_add_sample(profile, 0, stack);
	profile_add_value(profile, sample, 0, file->nodes.items[leaf].samples);
	if (file->timestamps.len)
		profile_add_value(profile, sample, 1, file->nodes.items[leaf].time);
	return NULL;
}

static void cpuprofile_deinit(struct cpuprofile *file)
{
	vec_free(&file->nodes);
	vec_free(&file->links);
	table_deinit(&file->positions);
	vec_free(&file->samples);
	vec_free(&file->deltas);
	vec_free(&file->timestamps);
	vec_free(&file->open);
	vec_free(&file->children);
}

static struct error *read_cpuprofile(struct reading *reading)
{
	CLEANUP(cpuprofile_deinit) struct cpuprofile file = { .positions = TABLE(uint64_t, uint32_t) };
	struct profile *profile = reading->profile;

	TRY(json_read_source(reading, file_rules, &file));
	if (!file.nodes.len)
		return error_new("it has neither \"nodes\" nor \"head\": give the .cpuprofile itself, not a trace");
	TRY(link_nodes(&file));
	TRY(count_samples(&file));
	profile_add_thread(profile, &(struct thread){ 0 });
	profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
	if (file.timestamps.len)
		profile_add_metric(profile, METRIC_TIME, UNIT_NANOSECONDS);
	if (file.deltas.len && file.end > file.start && file.end - file.start < 1e15)
		profile->info.duration = (uint64_t)((file.end - file.start) * NS_PER_US);
	for (uint32_t i = 0; i < file.nodes.len; i++) {
		if (file.nodes.items[i].samples > 0)
			TRY(add_sample(reading, &file, i));
	}
	return NULL;
}

const struct reader cpuprofile_reader = { recognizes, read_cpuprofile };
