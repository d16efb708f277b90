/* The result is grown from the root of the call tree, heaviest node first. Folding from the leaves instead would send
 * a light stack all the way to the root, past callers that have no sample of their own yet. */
#include "profile/lighten.h"

#include "profile/rewrite.h"
#include "profile/tree.h"

struct edge {
	uint32_t parent, key;
};

/* Under the root is a level for the threads, whose keys follow those of the frames. */
static struct tree *build_tree(const struct profile *profile)
{
	size_t key_count = profile->frames.len + profile->threads.len;
	AUTO_FREE uint32_t *keys = mem_array(key_count, sizeof(*keys));
	AUTO_FREE int *metrics = mem_array(profile->metrics.len + 1, sizeof(*metrics));

	for (uint32_t key = 0; key < key_count; key++)
		keys[key] = key;
	/* The default metric comes first. The others show which stacks hold anything at all. */
	metrics[0] = profile_default_metric(profile);
	for (size_t i = 0; i < profile->metrics.len; i++)
		metrics[i + 1] = (int)i;
	return tree_create(
		profile, &(struct tree_options){ keys, keys + profile->frames.len, metrics, profile->metrics.len + 1 });
}

/* Among equals, depth-first order puts a parent before its children and finishes one stack before the next. */
static int compare_nodes(const void *left, const void *right, void *tree)
{
	uint32_t a = *(const uint32_t *)left;
	uint32_t b = *(const uint32_t *)right;
	int order = COMPARE(tree_total(tree, b, 0), tree_total(tree, a, 0));

	return order ? order : COMPARE(a, b);
}

static bool has_self(const struct tree *tree, uint32_t node)
{
	for (size_t column = 0; column < tree->metric_count; column++) {
		if (tree_self(tree, node, column) != 0)
			return true;
	}
	return false;
}

/* Returns the nodes that are kept, by their edges. */
static struct table choose_nodes(const struct tree *tree, size_t max_samples)
{
	struct table edges = TABLE(struct edge, uint32_t);
	AUTO_FREE uint32_t *order = mem_array(tree->len, sizeof(*order));
	AUTO_FREE uint32_t *folded_children = mem_array(tree->len, sizeof(*folded_children));
	AUTO_FREE bool *kept = mem_array(tree->len, sizeof(*kept));
	size_t samples = 1;

	for (uint32_t node = 1; node < tree->len; node++) {
		order[node] = node;
		folded_children[tree->nodes[node].parent]++;
	}
	qsort_r(order + 1, tree->len - 1, sizeof(*order), compare_nodes, (void *)tree);
	kept[0] = true;
	for (size_t i = 1; i < tree->len; i++) {
		const struct tree_node *node = &tree->nodes[order[i]];
		/* A node costs nothing if it takes over all that its parent still held. */
		size_t cost = folded_children[node->parent] > 1 || has_self(tree, node->parent);

		if (!kept[node->parent] || samples + cost > max_samples)
			continue;
		samples += cost;
		folded_children[node->parent]--;
		kept[order[i]] = true;
		*(uint32_t *)table_put(&edges, &(struct edge){ node->parent, node->key }, NULL) = order[i];
	}
	return edges;
}

static bool has_values(const struct profile *profile, uint32_t sample)
{
	for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
		if (profile_value(profile, sample, metric) != 0)
			return true;
	}
	return false;
}

static bool cut_stack(void *edges, struct translation *translation, uint32_t number, struct sample *result)
{
	const struct profile *from = translation->from;
	const struct sample *sample = profile_sample(from, number);
	struct stack stack = profile_stack(from, sample->stack);
	const uint32_t *node = table_get(edges, &(struct edge){ 0, (uint32_t)from->frames.len + sample->thread });
	size_t depth = 0;

	if (!has_values(from, number))
		return false;
	result->thread =
		translate_thread(translation, node ? *profile_thread(from, sample->thread) : (struct thread){ 0 });
	while (node && depth < stack.depth) {
		node = table_get(edges, &(struct edge){ *node, stack.frames[depth] });
		depth += node != NULL;
	}
	if (depth) {
		result->stack = translate_stack(translation, (struct stack){ stack.frames, depth });
	} else {
		uint32_t marker = profile_add_marker(translation->to, MARKER_LIGHT_STACKS);

		result->stack = profile_add_stack(translation->to, &marker, 1);
	}
	return true;
}

void profile_lighten(struct profile **profile, size_t max_samples)
{
	size_t before = (*profile)->samples.len;

	if (before <= max_samples)
		return;
	AUTO(tree) tree = build_tree(*profile);
	AUTO_TABLE struct table edges = choose_nodes(tree, max_samples);
	profile_rewrite(profile, cut_stack, &edges);

	AUTO_FREE char *note =
		mem_printf("%zu stacks were folded into %zu. The lightest now count as their callers' own.", before,
			   (*profile)->samples.len);
	profile_add_once(*profile, &(*profile)->info.notes, note);
}
