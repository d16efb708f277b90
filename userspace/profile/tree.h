/* The call tree of a profile: one node for each distinct path from the root.
 *
 * Nodes lie in one array in depth-first order, so a walk is a loop and a subtree is a range. Node 0 is the root, which
 * stands for the whole profile. Siblings are in the order of their keys. */
#pragma once

#include "profile/profile.h"

#define TREE_NO_KEY UINT32_MAX

struct tree_options {
	/* Required. Frames with one key share a node: functions->of_frame gives a tree of functions in name order.
	 * A frame with TREE_NO_KEY is left out, and its weight stays with its neighbours. */
	const uint32_t *key_of_frame;
	/* Optional: a level under the root for each thread's key, unless that is TREE_NO_KEY. These keys are the
	 * caller's own, and must differ from those of frames. */
	const uint32_t *key_of_thread;
	const int *metrics; /* the tree's columns; -1 gives zeros. A sample that is 0 in all of them is left out. */
	size_t metric_count;
};

struct tree_node {
	uint32_t key; /* TREE_NO_KEY for the root */
	uint32_t parent;
	uint32_t end; /* the node after its last descendant: its next sibling, if it has one */
	uint32_t depth; /* 0 for the root */
};

struct tree {
	struct tree_node *nodes;
	size_t len, metric_count;
	double *total, *self; /* metric_count values for each node; self is the weight of the paths that end there */
};

/* The tree does not refer to the profile or the options afterwards. */
NEVER_NULL struct tree *tree_create(const struct profile *profile, const struct tree_options *options);
void tree_destroy(struct tree *tree);
DEFINE_AUTO(tree)

#define tree_each_child(child, tree, node)                                                                             \
	for (uint32_t child = (node) + 1; (child) < (tree)->nodes[node].end; (child) = (tree)->nodes[child].end)

/* `column` is a position in the options' metrics. */
static inline double tree_total(const struct tree *tree, uint32_t node, size_t column)
{
	return tree->total[node * tree->metric_count + column];
}

static inline double tree_self(const struct tree *tree, uint32_t node, size_t column)
{
	return tree->self[node * tree->metric_count + column];
}
