/* A run of code as instructions, with the jumps between them and what is known of the frame at each. */
#pragma once

#include "arch/x86_64/native/frame.h"
#include "base/vec.h"

#define X86_NO_NODE UINT32_MAX
#define X86_FUNCTION_ALIGNMENT 16

struct x86_node {
	uint32_t offset; /* in the file */
	uint32_t target; /* of a direct jump or call: an index, or X86_NO_NODE if it lies outside */
	struct x86_instruction instruction;
	struct x86_frame frame; /* before the instruction */
	bool starts_function : 1, is_jumped_to : 1;
	bool is_cold : 1; /* it is jumped to from afar, so the code before it may be another function's */
	bool is_dead_end : 1; /* a call that never comes back */
	bool returns : 1; /* a return may be reached from here */
};

struct x86_graph VEC(struct x86_node);

/* `code` lies at the file offset `start`. Free the result with vec_free(). */
struct x86_graph x86_graph_decode(struct cursor code, uint32_t start);
/* Appends a run that lies after the others, and a node of no length that ends it. No instruction may straddle one of
 * the sorted `functions`. */
void x86_graph_append(struct x86_graph *graph, struct cursor code, uint32_t start, const struct u32_vec *functions);
/* Links the jumps and calls, and marks the functions that are called, or are among the sorted `functions`.
 * If that is NULL, it links only jumps. */
void x86_graph_link(struct x86_graph *graph, const struct u32_vec *functions);
/* See arch.h. */
uint32_t x86_function_size(struct cursor code);

static inline uint32_t x86_target_offset(const struct x86_node *node)
{
	return node->offset + node->instruction.length + (uint32_t)node->instruction.value;
}

static inline bool x86_calls(const struct x86_node *node)
{
	return node->instruction.effect == X86_CALL || node->instruction.effect == X86_CALL_INDIRECT;
}

static inline bool x86_falls_through(const struct x86_node *node)
{
	enum x86_effect effect = node->instruction.effect;

	return effect != X86_STOP && effect != X86_RETURN && effect != X86_JUMP && effect != X86_JUMP_INDIRECT;
}
