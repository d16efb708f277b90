#include "arch/x86_64/graph.h"

#include <sys/param.h>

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

/* No instruction is shorter than a byte, so a near target is among few nodes. */
static struct x86_node *target_of(const struct x86_graph *graph, struct x86_node *jump)
{
	uint32_t offset = x86_target_offset(jump);
	size_t index = (size_t)(jump - graph->items), reach = (size_t)labs((long)offset - (long)jump->offset);
	struct x86_node *low = offset < jump->offset ? jump - MIN(reach, index) : jump;
	size_t count = MIN(reach + 1, graph->len - (size_t)(low - graph->items));

	if (offset < graph->items->offset || offset > vec_last(graph).offset)
		return NULL;
	for (; count > 1; count -= count / 2)
		low += low[count / 2].offset <= offset ? count / 2 : 0;
	return low->offset == offset && low->instruction.length ? low : NULL;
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

/* gold and mold fill the room between sections with zeros, and an odd one would swallow the next instruction. */
static bool is_filler(const struct x86_graph *graph, struct cursor code)
{
	if (cursor_u8(&code))
		return false;
	return !graph->len || !x86_falls_through(&vec_last(graph)) ||
	       vec_last(graph).instruction.effect == X86_PADDING || !cursor_u8(&code);
}

/* lld fills the room between functions with traps. */
static bool follows_traps(struct cursor code, uint32_t offset)
{
	const uint8_t *next = code.data + code.at;

	return offset % X86_FUNCTION_ALIGNMENT == 0 && code.at >= 2 && next[-2] == X86_TRAP && next[-1] == X86_TRAP &&
	       *next != X86_TRAP;
}

void x86_graph_append(struct x86_graph *graph, struct cursor code, uint32_t start, const struct u32_vec *functions)
{
	const struct x86_instruction filler = { .length = 1, .effect = X86_PADDING }, end = { .effect = X86_STOP };

	vec_reserve(graph, graph->len + code.size / 4);
	for (size_t next = first_from(functions, start + 1); cursor_left(&code); next++) {
		size_t size = next < functions->len ? MIN(functions->items[next] - start, cursor_left(&code))
						    : cursor_left(&code);

		for (struct cursor function = cursor_split(&code, size); cursor_left(&function);) {
			bool fills = is_filler(graph, function), starts = follows_traps(function, start);

			vec_push(graph, { start, X86_NO_NODE, fills ? filler : x86_decode(&function) });
			vec_last(graph).starts_function = starts && !x86_falls_through(&vec_last(graph) - 1);
			cursor_take(&function, fills);
			start += vec_last(graph).instruction.length;
		}
	}
	vec_push(graph, { start, X86_NO_NODE, end });
}

void x86_graph_link(struct x86_graph *graph, const struct u32_vec *functions)
{
	size_t next = graph->len && functions ? first_from(functions, graph->items[0].offset) : 0;

	vec_each (node, graph) {
		enum x86_effect effect = node->instruction.effect;
		bool is_direct = effect == X86_JUMP || effect == X86_BRANCH || (effect == X86_CALL && functions);
		struct x86_node *target = is_direct ? target_of(graph, node) : NULL;

		for (; functions && next < functions->len && functions->items[next] <= node->offset; next++)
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

	x86_graph_link(&graph, NULL);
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
