/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step out of Ruby's generated code on arm64, which keeps a frame record. */
#pragma once

#define RUBY_LARGEST_FRAME 4096

/* Whether the record leads to a call through a register, in the interpreter, or to a call in more generated code. That
 * has one of the execution context's control frames in x19, and the context in x20. */
VERIFIED_ONCE int ruby_is_generated(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(ruby, walk) || !state || !reader || !unwind_knows(state, UNWIND_BP) ||
	    state->bp - state->sp >= RUBY_LARGEST_FRAME || unwind_is_frameless(state, reader))
		return false;
	__u64 caller = unwind_unsigned(state, frameless_word(reader, state->bp + 8));

	if (caller - walk->process.ruby.text < walk->process.ruby.text_size)
		return code_calls_register(runtime_word(walk, caller - 4));
	return state->x[19] - runtime_word(walk, state->x[20]) < 8 * runtime_word(walk, state->x[20] + 8);
}

/* Other code without rows takes the same step, unnamed. */
INLINE enum walk_end ruby_unwind(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (ruby_is_generated(walk, state, reader))
		runtime_push(walk, RUNTIME_ruby, TAG_JIT_FRAME, CODE_OF_MARKS, MARK_GENERATED);
	return unwind_rowless(state, reader);
}
