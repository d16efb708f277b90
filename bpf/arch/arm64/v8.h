/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* V8's generated code on arm64. */
#pragma once

#define V8_BYTECODE_REGISTER 20
#define V8_OFFSET_REGISTER 19

/* `code` is the eight bytes before a return address: ldr x2, [x21, REGISTER]; blr x2. */
INLINE bool v8_follows_dispatch(__u64 code)
{
	return (code & 0xffffffffffe00fffULL) == 0xd63f0040f8600aa2ULL;
}

INLINE bool v8_follows_call(__u64 code)
{
	return code_calls(code >> 32);
}

/* For interrupted code that has no frame. */
INLINE __u64 v8_return_address(const struct unwind_state *state, struct stack_reader *reader)
{
	return unwind_unsigned(state, state->lr);
}

INLINE void v8_leave_frameless(struct unwind_state *state, struct stack_reader *reader)
{
	unwind_frameless(state, 0, reader);
}

/* The deoptimiser keeps the frame that it has moved off the stack where no step can find it. */
INLINE __u64 v8_find_moved_frame(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	return 0;
}
