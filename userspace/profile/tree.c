/* Sorting the paths puts those with a common beginning side by side, so the tree needs no look-ups to build. */
#include "profile/tree.h"

struct path {
	size_t start; /* of its keys */
	uint32_t len;
	uint32_t shared; /* how many keys it has in common with the path before it */
	uint32_t sample;
};

struct paths {
	struct VEC(struct path) list;
	struct u32_vec keys;
};

static bool has_weight(const struct profile *profile, uint32_t sample, const struct tree_options *options)
{
	for (size_t i = 0; i < options->metric_count; i++) {
		if (profile_value(profile, sample, options->metrics[i]) != 0)
			return true;
	}
	return false;
}

static void add_path(struct paths *paths, const struct profile *profile, uint32_t number,
		     const struct tree_options *options)
{
	const struct sample *sample = profile_sample(profile, number);
	struct stack stack = profile_stack(profile, sample->stack);
	uint32_t len = 0;

	vec_reserve(&paths->keys, paths->keys.len + stack.depth + 1);
	uint32_t *keys = paths->keys.items + paths->keys.len;
	if (options->key_of_thread && options->key_of_thread[sample->thread] != TREE_NO_KEY)
		keys[len++] = options->key_of_thread[sample->thread];
	for (size_t i = 0; i < stack.depth; i++) {
		keys[len] = options->key_of_frame[stack.frames[i]];
		len += keys[len] != TREE_NO_KEY;
	}
	vec_push(&paths->list, { .start = paths->keys.len, .len = len, .sample = number });
	paths->keys.len += len;
}

static uint32_t shared_length(const uint32_t *keys, const struct path *a, const struct path *b)
{
	uint32_t limit = a->len < b->len ? a->len : b->len;
	uint32_t shared = 0;

	while (shared < limit && keys[a->start + shared] == keys[b->start + shared])
		shared++;
	return shared;
}

static int compare_paths(const void *left, const void *right, void *context)
{
	const struct path *a = left;
	const struct path *b = right;
	const uint32_t *keys = context;
	uint32_t shared = shared_length(keys, a, b);

	if (shared == a->len || shared == b->len)
		return COMPARE(a->len, b->len);
	return COMPARE(keys[a->start + shared], keys[b->start + shared]);
}

/* Returns the number of nodes that they need. */
static size_t sort_paths(struct paths *paths)
{
	size_t nodes = 1;

	if (paths->list.len)
		qsort_r(paths->list.items, paths->list.len, sizeof(struct path), compare_paths, paths->keys.items);
	vec_each (path, &paths->list) {
		path->shared = path == paths->list.items ? 0 : shared_length(paths->keys.items, path - 1, path);
		nodes += path->len - path->shared;
	}
	if (nodes >= UINT32_MAX)
		mem_exhausted();
	return nodes;
}

/* Leaves the nodes from `node` up to the given depth, whose subtrees are then complete. */
static uint32_t climb(struct tree *tree, uint32_t node, uint32_t depth)
{
	for (; tree->nodes[node].depth > depth; node = tree->nodes[node].parent) {
		double *parent = &tree->total[tree->nodes[node].parent * tree->metric_count];

		tree->nodes[node].end = (uint32_t)tree->len;
		for (size_t i = 0; i < tree->metric_count; i++)
			parent[i] += tree_total(tree, node, i);
	}
	return node;
}

static void add_nodes(struct tree *tree, const struct paths *paths, const struct profile *profile,
		      const struct tree_options *options)
{
	uint32_t node = 0;

	tree->nodes[tree->len++].key = TREE_NO_KEY;
	vec_each (path, &paths->list) {
		node = climb(tree, node, path->shared);
		for (uint32_t i = path->shared; i < path->len; i++) {
			tree->nodes[tree->len] =
				(struct tree_node){ paths->keys.items[path->start + i], node, 0, i + 1 };
			node = (uint32_t)tree->len++;
		}
		for (size_t i = 0; i < tree->metric_count; i++) {
			double value = profile_value(profile, path->sample, options->metrics[i]);

			tree->self[node * tree->metric_count + i] += value;
			tree->total[node * tree->metric_count + i] += value;
		}
	}
	climb(tree, node, 0);
	tree->nodes[0].end = (uint32_t)tree->len;
}

struct tree *tree_create(const struct profile *profile, const struct tree_options *options)
{
	struct tree *tree = mem_alloc(sizeof(*tree));
	struct paths paths = { 0 };

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		if (has_weight(profile, sample, options))
			add_path(&paths, profile, sample, options);
	}
	size_t nodes = sort_paths(&paths);
	tree->metric_count = options->metric_count;
	tree->nodes = mem_array(nodes, sizeof(*tree->nodes));
	tree->total = mem_array(nodes * tree->metric_count, sizeof(double));
	tree->self = mem_array(nodes * tree->metric_count, sizeof(double));
	add_nodes(tree, &paths, profile, options);
	vec_free(&paths.list);
	vec_free(&paths.keys);
	return tree;
}

void tree_destroy(struct tree *tree)
{
	if (!tree)
		return;
	free(tree->nodes);
	free(tree->total);
	free(tree->self);
	free(tree);
}
