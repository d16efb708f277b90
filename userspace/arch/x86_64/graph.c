#include "arch/x86_64/graph.h"

#define FAR_JUMP (32 << 10)

struct x86_graph x86_graph_decode(struct cursor code, uint32_t start)
{
	struct x86_graph graph = { 0 };

	while (cursor_left(&code)) {
		uint32_t offset = start + (uint32_t)code.at;

		vec_push(&graph, { .offset = offset, .target = X86_NO_NODE, .instruction = x86_decode(&code) });
	}
	return graph;
}

static int compare_node(const void *offset, const void *node)
{
	return COMPARE(*(const uint32_t *)offset, ((const struct x86_node *)node)->offset);
}

static struct x86_node *node_at(const struct x86_graph *graph, uint32_t offset)
{
	return bsearch(&offset, graph->items, graph->len, sizeof(*graph->items), compare_node);
}

static size_t first_from(const struct u32_vec *offsets, uint32_t least)
{
	size_t low = 0, high = offsets->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (offsets->items[middle] < least)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void x86_graph_link(struct x86_graph *graph, const struct u32_vec *functions)
{
	size_t next = graph->len ? first_from(functions, graph->items[0].offset) : 0;

	vec_each (node, graph) {
		enum x86_effect effect = node->instruction.effect;
		bool is_direct = effect == X86_JUMP || effect == X86_BRANCH || effect == X86_CALL;
		struct x86_node *target = is_direct ? node_at(graph, x86_target_offset(node)) : NULL;

		for (; next < functions->len && functions->items[next] <= node->offset; next++)
			node->starts_function |= functions->items[next] == node->offset;
		if (!target)
			continue;
		node->target = (uint32_t)(target - graph->items);
		target->starts_function |= effect == X86_CALL;
		target->is_jumped_to |= effect != X86_CALL;
		target->is_cold |= effect != X86_CALL && labs((long)node->instruction.value) > FAR_JUMP;
	}
}

uint32_t x86_function_size(struct cursor code)
{
	AUTO_VEC struct x86_graph graph = x86_graph_decode(code, 0);
	bool goes_on = true;
	uint32_t size = 0, furthest = 0;

	x86_graph_link(&graph, &(struct u32_vec){ 0 });
	vec_each (node, &graph) {
		if (!goes_on && node->instruction.effect == X86_PADDING)
			continue;
		if (!goes_on && !(node->is_jumped_to && node->offset <= furthest))
			break;
		if (node->instruction.effect == X86_BRANCH && node->target != X86_NO_NODE &&
		    x86_target_offset(node) > furthest)
			furthest = x86_target_offset(node);
		size = node->offset + node->instruction.length;
		goes_on = x86_falls_through(node) && (!x86_calls(node) || size <= furthest);
	}
	return size;
}
