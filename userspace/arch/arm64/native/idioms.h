/* Sequences of instructions that are more than calls and returns: the starts of programs, threads and coroutines, the
 * return from a signal, and switches of stack. They are known by what they do, so they need no symbols. */
#pragma once

#include "arch/arch.h"

/* A system call of this number, and the instruction after it, which tells the new thread from the old. */
bool arm64_is_clone(int32_t number, uint32_t next);
/* For the branch that follows: whether it is taken if x0 is 0. */
bool arm64_branches_on_zero(uint32_t word);
bool arm64_is_signal_return(uint32_t first, uint32_t second);

/* arch.h describes these. */
uint32_t arm64_entry_size(struct cursor code, uint32_t *callee);
bool arm64_is_data(struct cursor code);
bool arm64_is_generated(struct cursor code);
bool arm64_starts_context(struct cursor code);
void arm64_mark_rewriting(struct cursor function, uint32_t start, bool throws, struct row_writer *writer);
