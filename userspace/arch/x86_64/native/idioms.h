/* Sequences of instructions that are more than calls and returns: the starts of threads and coroutines, switches of
 * stack, linkers' stubs and retpolines. They are known by what they do, so they need no symbols. */
#pragma once

#include "arch/arch.h"
#include "arch/x86_64/graph.h"

/* Sets the frames that tracing could not find, or would get wrong. It goes first. */
void x86_mark_idioms(struct x86_graph *graph);
/* Marks the instructions that both threads run after a clone. It goes last. */
void x86_mark_clones(struct x86_graph *graph);
/* A large frame is made a page at a time, until sp equals a register. If this instruction closes such a loop, returns
 * that register, and otherwise X86_SP. */
int x86_probe_limit(const struct x86_graph *graph, size_t index);
/* If something returns to this instruction though nothing called from there, sets the rule for that, and returns the
 * number of instructions for which it holds. Otherwise 0. */
size_t x86_returned_to(const struct x86_graph *graph, size_t index, struct unwind_rule *rule);

/* arch.h describes these. */
uint32_t x86_entry_size(struct cursor code, uint32_t *callee);
bool x86_is_data(struct cursor code);
bool x86_is_generated(struct cursor code);
bool x86_makes_frame(struct cursor code);
bool x86_starts_context(struct cursor code);
