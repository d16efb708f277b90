#include "arch/x86_64/native/rewriting.h"

#include "arch/x86_64/graph.h"

/* Of `ra` in libgcc's struct _Unwind_Context. */
#define CONTEXT_RETURN_ADDRESS 0x98

static const struct unwind_rule rewriting = { .kind = RULE_REWRITING };

static uint32_t end_of(const struct x86_node *node)
{
	return node->offset + node->instruction.length;
}

/* The first argument of the first call, from bp: the context of the function's own caller. */
static int32_t find_context(const struct x86_graph *graph)
{
	int32_t from_bp[X86_OTHER + 1] = { 0 };

	for (const struct x86_node *node = graph->items; node < graph->items + graph->len && !x86_calls(node); node++) {
		const struct x86_instruction *instruction = &node->instruction;

		if (instruction->effect == X86_ADDRESS)
			from_bp[instruction->reg] =
				instruction->base == X86_BP ? instruction->value : from_bp[instruction->base];
	}
	return from_bp[X86_DI] < 0 ? from_bp[X86_DI] : 0;
}

/* libgcc overwrites its own saved registers and return address with the handler's, in the last call but one. Then it
 * stores the handler's address at 8(%rbp, REGISTER), in the frame of some caller, and leaves. */
static void mark_throw(const struct x86_graph *graph, const uint8_t *code, struct row_writer *writer)
{
	const struct unwind_rule throwing = { .kind = RULE_THROWING,
					      .cfa_offset = find_context(graph) + CONTEXT_RETURN_ADDRESS };
	uint32_t calls[2] = { 0 }, stored = 0;

	vec_each (node, graph) {
		const struct x86_instruction *instruction = &node->instruction;

		if (x86_calls(node) && !stored) {
			calls[0] = calls[1];
			calls[1] = node->offset;
		}
		if (calls[0] && instruction->effect == X86_STORE && instruction->base == X86_OTHER &&
		    instruction->value == 8 && instruction->length == 5 &&
		    (code[node->offset - graph->items->offset + 3] & 0xc7) == X86_BP)
			stored = end_of(node);
		if (stored && !x86_falls_through(node)) {
			rows_put(writer, calls[0], &throwing);
			rows_put(writer, stored, &rewriting);
			rows_put_gap(writer, end_of(node));
			return;
		}
	}
}

/* From the first load of a register that a frame may be based on, to the jump into the other context. */
static void mark_switch(const struct x86_graph *graph, struct row_writer *writer)
{
	bool has_loaded = false;

	vec_each (node, graph) {
		const struct x86_instruction *instruction = &node->instruction;

		if (!has_loaded && instruction->effect == X86_LOAD && instruction->base != X86_SP &&
		    instruction->writes & (X86_BIT(X86_SP) | X86_BIT(X86_BP) | X86_BIT(X86_BX))) {
			has_loaded = true;
			rows_put(writer, end_of(node), &rewriting);
		}
	}
	if (has_loaded)
		rows_put_gap(writer, end_of(&vec_last(graph)));
}

void x86_mark_rewriting(struct cursor function, uint32_t start, bool throws, struct row_writer *writer)
{
	AUTO_VEC struct x86_graph graph = x86_graph_decode(function, start);

	if (throws)
		mark_throw(&graph, function.data, writer);
	else
		mark_switch(&graph, writer);
}
