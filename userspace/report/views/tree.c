#include "profile/tree.h"
#include "base/text.h"
#include "report/views/views.h"

#include <math.h>

/* The tree's columns. Those that the profile lacks are left off the end. */
enum { WEIGHT, SAMPLES, CALLS, BYTES, METRIC_COUNT };

struct node_row {
	struct row row;
	double id, parent, depth;
	double total, self, parent_total, samples, compiled, calls, bytes;
	bool recursive;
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

struct walk {
	struct report *report;
	struct tree *tree;
	struct u32_vec pending; /* nodes, the next one last */
	struct u32_vec path; /* the rows of the present node's ancestors */
	uint32_t *on_path; /* for each function, how often it is among them */
	struct VEC(struct node_row) rows;
	size_t hidden, too_deep;
};

static struct tree *build_tree(const struct report *report)
{
	const struct profile *profile = report->profile;
	unsigned features = report->document->features;
	int metrics[METRIC_COUNT] = { report->metric, profile_find_metric(profile, METRIC_SAMPLES),
				      profile_find_metric(profile, METRIC_CALLS),
				      profile_find_metric(profile, METRIC_BYTES) };

	return tree_create(profile, &(struct tree_options){
					    .key_of_frame = report->labels.of_frame,
					    .metrics = metrics,
					    .metric_count = features & (HAS_CALLS | HAS_BYTES) ? METRIC_COUNT : CALLS,
					    .invert = report->options->invert,
					    .tiers = features & HAS_TIERS,
				    });
}

static int compare_lightest_first(const void *left, const void *right, void *tree)
{
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	int order = COMPARE(tree_total(tree, a, WEIGHT), tree_total(tree, b, WEIGHT));

	return order ? order : COMPARE(b, a);
}

/* A path that was counted stays, however little time it took: its calls are what the user asked for. */
static bool is_shown(const struct walk *walk, uint32_t child, uint32_t parent)
{
	const struct tree *tree = walk->tree;
	double weight = tree_total(tree, child, WEIGHT);

	if (tree->metric_count > CALLS &&
	    walk->report->metric != profile_find_metric(walk->report->profile, METRIC_CALLS) &&
	    tree_total(tree, child, CALLS) > 0)
		return true;
	if (weight == 0)
		return walk->report->options->threshold == 0;
	return weight * 100 >= walk->report->options->threshold * tree_total(tree, parent, WEIGHT);
}

static void queue_children(struct walk *walk, uint32_t node)
{
	const struct tree *tree = walk->tree;
	uint64_t depth = walk->report->options->depth;
	size_t start = walk->pending.len;

	if (depth && tree->nodes[node].depth >= depth) {
		walk->too_deep += tree->nodes[node].end - node - 1;
		return;
	}
	tree_each_child (child, tree, node) {
		if (is_shown(walk, child, node))
			vec_push(&walk->pending, child);
		else
			walk->hidden += tree->nodes[child].end - child;
	}
	if (walk->pending.len > start)
		qsort_r(walk->pending.items + start, walk->pending.len - start, sizeof(uint32_t),
			compare_lightest_first, walk->tree);
}

static size_t function_of(const struct walk *walk, uint32_t row)
{
	return (size_t)(walk->rows.items[row].row.label - walk->report->labels.items);
}

static struct node_row measure(const struct walk *walk, uint32_t node)
{
	const struct tree *tree = walk->tree;
	const struct label *label = &walk->report->labels.items[tree->nodes[node].key];
	bool inverted = walk->report->options->invert;
	struct node_row row = {
		.row = { label, .depth = tree->nodes[node].depth },
		.depth = tree->nodes[node].depth - 1,
		.total = tree_total(tree, node, WEIGHT),
		.self = tree_self(tree, node, WEIGHT),
		.parent_total = tree_total(tree, tree->nodes[node].parent, WEIGHT),
		.samples = tree_total(tree, node, SAMPLES),
		.compiled = NAN,
	};

	/* Inverted, the roots are the leaves, and all that they have is their own. */
	if (inverted)
		row.self = row.depth == 0 ? row.total : 0;
	row.row.heat = report_heat(walk->report, row.self);
	if (tree->compiled && (tree->compiled[node] > 0 || strcmp(label->kind, frame_kind_name(FRAME_JIT)) == 0 ||
			       strcmp(label->kind, frame_kind_name(FRAME_INTERPRETED)) == 0))
		row.compiled = tree->compiled[node];
	if (tree->metric_count > CALLS) {
		row.calls = inverted ? tree_total(tree, node, CALLS) : tree_self(tree, node, CALLS);
		row.bytes = tree_total(tree, node, BYTES);
	}
	return row;
}

static void visit(struct walk *walk, uint32_t node)
{
	struct node_row row = measure(walk, node);

	while (walk->path.len >= row.row.depth)
		walk->on_path[function_of(walk, walk->path.items[--walk->path.len])]--;
	row.id = (double)walk->rows.len;
	row.parent = walk->path.len ? (double)vec_last(&walk->path) : NAN;
	row.recursive = walk->on_path[walk->tree->nodes[node].key]++;
	row.row.remark = row.recursive ? "(recursive)" : NULL;
	vec_push(&walk->path, (uint32_t)walk->rows.len);
	vec_push(&walk->rows, row);
	queue_children(walk, node);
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
	AUTO(tree) tree = build_tree(report);
	AUTO_FREE uint32_t *on_path = mem_array(report->labels.count, sizeof(*on_path));
	struct walk walk = { .report = report, .tree = tree, .on_path = on_path };

	queue_children(&walk, 0);
	while (walk.pending.len)
		visit(&walk, walk.pending.items[--walk.pending.len]);
	document_add_sheet(report->document, &walk.rows, walk.rows.len, .key = "nodes", .columns = columns,
			   .title = report->options->invert ? "Call tree, from the leaves" : "Call tree",
			   .footnote = footnote(&walk));
	vec_push(&report->document->fields, { "hidden_nodes", .number = (double)(walk.hidden + walk.too_deep) });
	vec_free(&walk.pending);
	vec_free(&walk.path);
	return NULL;
}
