/* The call tree is never built, since most of it is hidden. Once the samples are sorted by their paths, each node is a
 * run of neighbours. */
#include "base/text.h"
#include "report/views/views.h"

#include <math.h>

enum { WEIGHT, SAMPLES, CALLS, BYTES, METRIC_COUNT };

struct node_row {
	struct row row;
	double id, parent, depth;
	double total, self, parent_total, samples;
	bool recursive;
	double compiled, calls, bytes; /* rows end before these, unless the profile has one of them */
};

#define AT(field) offsetof(struct node_row, field)

static const struct column columns[] = {
	NAME_KEY,
	{ "id", NULL, COLUMN_INDEX, AT(id) },
	{ "parent", NULL, COLUMN_INDEX, AT(parent) },
	{ "depth", NULL, COLUMN_INDEX, AT(depth) },
	{ "total", "Total", COLUMN_WEIGHT, AT(total) },
	{ "percent_of_parent", "Of parent", COLUMN_SHARE, AT(total), AT(parent_total) },
	{ "percent", "Of all", COLUMN_SHARE, AT(total) },
	{ "self", "Self", COLUMN_WEIGHT, AT(self) },
	{ "samples", NULL, COLUMN_COUNT, AT(samples), .needs = HAS_SAMPLES },
	{ "compiled_percent", "Compiled", COLUMN_SHARE, AT(compiled), AT(total), HAS_TIERS },
	{ "calls", "Calls", COLUMN_CALLS, AT(calls), .needs = HAS_CALLS },
	{ "bytes", "Allocated", COLUMN_BYTES, AT(bytes), .needs = HAS_BYTES },
	{ "recursive", NULL, COLUMN_FLAG, AT(recursive) },
	NAME_COLUMNS,
	{ 0 },
};

struct path {
	struct stack stack;
	uint32_t sample;
	uint32_t shared; /* how many functions it has in common with the path before it */
};

struct node {
	uint32_t from, to; /* paths */
	uint32_t depth; /* 0 for the root */
	double totals[METRIC_COUNT], parent_total;
};

struct walk {
	struct report *report;
	int metrics[METRIC_COUNT];
	struct VEC(struct path) paths;
	struct VEC(struct node) pending; /* the next one last */
	struct u32_vec ancestors; /* the rows of the present node's */
	uint32_t *on_path; /* for each function, how often it is among them */
	struct byte_vec rows;
	size_t row_size, hidden, too_deep;
};

static uint32_t frame_at(const struct report *report, const struct path *path, size_t level)
{
	return path->stack.frames[report->options->invert ? path->stack.depth - 1 - level : level];
}

static uint32_t function_at(const struct report *report, const struct path *path, size_t level)
{
	return report->labels.of_frame[frame_at(report, path, level)];
}

static uint32_t shared_length(const struct report *report, const struct path *a, const struct path *b)
{
	uint32_t level = 0;

	while (level < a->stack.depth && level < b->stack.depth &&
	       function_at(report, a, level) == function_at(report, b, level))
		level++;
	return level;
}

static int compare_paths(const void *left, const void *right, void *report)
{
	const struct path *a = left;
	const struct path *b = right;
	uint32_t shared = shared_length(report, a, b);

	if (shared == a->stack.depth || shared == b->stack.depth)
		return COMPARE(a->stack.depth, b->stack.depth);
	return COMPARE(function_at(report, a, shared), function_at(report, b, shared));
}

static double path_value(const struct walk *walk, uint32_t path, int column)
{
	return profile_value(walk->report->profile, walk->paths.items[path].sample, walk->metrics[column]);
}

static void sort_paths(struct walk *walk)
{
	const struct profile *profile = walk->report->profile;

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		bool has_weight = false;

		for (int column = 0; column < METRIC_COUNT; column++)
			has_weight |= profile_value(profile, sample, walk->metrics[column]) != 0;
		if (has_weight)
			vec_push(&walk->paths,
				 { profile_stack(profile, profile_sample(profile, sample)->stack), sample });
	}
	if (walk->paths.len)
		qsort_r(walk->paths.items, walk->paths.len, sizeof(struct path), compare_paths, walk->report);
	for (size_t i = 1; i < walk->paths.len; i++)
		walk->paths.items[i].shared =
			shared_length(walk->report, &walk->paths.items[i - 1], &walk->paths.items[i]);
}

static struct node node_of(const struct walk *walk, uint32_t from, uint32_t depth)
{
	struct node node = { from, from, depth };

	for (; node.to < walk->paths.len && (node.to == from || walk->paths.items[node.to].shared >= depth);
	     node.to++) {
		for (int column = 0; column < METRIC_COUNT; column++)
			node.totals[column] += path_value(walk, node.to, column);
	}
	return node;
}

static size_t count_descendants(const struct walk *walk, const struct node *node)
{
	size_t count = 0;

	for (uint32_t i = node->from; i < node->to; i++)
		count += walk->paths.items[i].stack.depth -
			 (i == node->from ? node->depth : walk->paths.items[i].shared);
	return count;
}

static int compare_lightest_first(const void *left, const void *right)
{
	const struct node *a = left;
	const struct node *b = right;

	return COMPARE(a->totals[WEIGHT], b->totals[WEIGHT]) ?: COMPARE(b->from, a->from);
}

/* A path that was counted stays, however little time it took: its calls are what the user asked for. */
static bool is_shown(const struct walk *walk, const struct node *node)
{
	double threshold = walk->report->options->threshold;

	if (walk->metrics[WEIGHT] != walk->metrics[CALLS] && node->totals[CALLS] > 0)
		return true;
	return node->totals[WEIGHT] == 0 ? threshold == 0
					 : node->totals[WEIGHT] * 100 >= threshold * node->parent_total;
}

static void queue_children(struct walk *walk, const struct node *node)
{
	uint64_t depth = walk->report->options->depth;
	size_t start = walk->pending.len;

	if (depth && node->depth >= depth) {
		walk->too_deep += count_descendants(walk, node);
		return;
	}
	for (uint32_t from = node->from; from < node->to; from++) {
		if (walk->paths.items[from].stack.depth == node->depth)
			continue;
		struct node child = node_of(walk, from, node->depth + 1);

		child.parent_total = node->totals[WEIGHT];
		if (is_shown(walk, &child))
			vec_push(&walk->pending, child);
		else
			walk->hidden += 1 + count_descendants(walk, &child);
		from = child.to - 1;
	}
	if (walk->pending.len > start)
		qsort(walk->pending.items + start, walk->pending.len - start, sizeof(struct node),
		      compare_lightest_first);
}

static struct node_row measure(const struct walk *walk, const struct node *node, const struct label *label)
{
	const struct report *report = walk->report;
	struct node_row row = {
		.row = { label, .depth = node->depth },
		.depth = node->depth - 1,
		.total = node->totals[WEIGHT],
		.parent_total = node->parent_total,
		.samples = node->totals[SAMPLES],
		.bytes = node->totals[BYTES],
	};

	for (uint32_t i = node->from; i < node->to; i++) {
		const struct path *path = &walk->paths.items[i];

		if (path->stack.depth == node->depth) {
			row.self += path_value(walk, i, WEIGHT);
			row.calls += path_value(walk, i, CALLS);
		}
		if (report->document->features & HAS_TIERS &&
		    profile_frame(report->profile, frame_at(report, path, node->depth - 1))->kind == FRAME_JIT)
			row.compiled += path_value(walk, i, WEIGHT);
	}
	/* Inverted, the roots are the leaves, and all that they have is their own. */
	if (report->options->invert) {
		row.self = row.depth == 0 ? row.total : 0;
		row.calls = node->totals[CALLS];
	}
	row.row.heat = report_heat(report, row.self);
	if (!(row.compiled > 0) && strcmp(label->kind, frame_kind_name(FRAME_JIT)) != 0 &&
	    strcmp(label->kind, frame_kind_name(FRAME_INTERPRETED)) != 0)
		row.compiled = NAN;
	return row;
}

static void visit(struct walk *walk, struct node node)
{
	const struct label *labels = walk->report->labels.items;
	uint32_t function = function_at(walk->report, &walk->paths.items[node.from], node.depth - 1);
	struct node_row row = measure(walk, &node, &labels[function]);

	while (walk->ancestors.len >= node.depth) {
		const void *left = walk->rows.items + walk->ancestors.items[--walk->ancestors.len] * walk->row_size;

		walk->on_path[((const struct row *)left)->label - labels]--;
	}
	row.parent = walk->ancestors.len ? (double)vec_last(&walk->ancestors) : NAN;
	vec_push(&walk->ancestors, (uint32_t)(walk->rows.len / walk->row_size));
	row.id = vec_last(&walk->ancestors);
	row.recursive = walk->on_path[function]++;
	row.row.remark = row.recursive ? "(recursive)" : NULL;
	vec_append(&walk->rows, &row, walk->row_size);
	queue_children(walk, &node);
}

static const char *footnote(const struct walk *walk)
{
	struct document *document = walk->report->document;
	const char *deep = walk->too_deep ? document_printf(document, "Nodes hidden by --depth: %s.",
							    text_count((double)walk->too_deep).text)
					  : NULL;

	if (!walk->hidden)
		return deep;
	return document_printf(document,
			       "Nodes hidden for being under %g%% of their parent: %s. --threshold 0 shows all.%s%s",
			       walk->report->options->threshold, text_count((double)walk->hidden).text, deep ? " " : "",
			       deep ? deep : "");
}

struct error *view_tree(struct report *report)
{
	if (!report->options->tree)
		return NULL;
	const struct profile *profile = report->profile;
	AUTO_FREE uint32_t *on_path = mem_array(report->labels.count, sizeof(*on_path));
	bool has_more = report->document->features & (HAS_TIERS | HAS_CALLS | HAS_BYTES);
	struct walk walk = { report,
			     { report->metric, profile_find_metric(profile, METRIC_SAMPLES),
			       profile_find_metric(profile, METRIC_CALLS), profile_find_metric(profile, METRIC_BYTES) },
			     .on_path = on_path,
			     .row_size = has_more ? sizeof(struct node_row) : AT(compiled) };

	sort_paths(&walk);
	struct node root = node_of(&walk, 0, 0);
	queue_children(&walk, &root);
	while (walk.pending.len)
		visit(&walk, walk.pending.items[--walk.pending.len]);
	document_add_sheet(report->document, &walk.rows, walk.rows.len / walk.row_size, .key = "nodes",
			   .columns = columns,
			   .title = report->options->invert ? "Call tree, from the leaves" : "Call tree",
			   .footnote = footnote(&walk));
	vec_last(&report->document->sheets).row_size = walk.row_size;
	vec_push(&report->document->fields, { "hidden_nodes", .number = (double)(walk.hidden + walk.too_deep) });
	vec_free(&walk.pending);
	vec_free(&walk.ancestors);
	vec_free(&walk.paths);
	return NULL;
}
