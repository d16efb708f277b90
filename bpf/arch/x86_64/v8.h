/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* V8's generated code on x86-64. */
#pragma once

#define V8_BYTECODE_REGISTER UNWIND_R12
#define V8_OFFSET_REGISTER UNWIND_R9

/* `code` is the eight bytes before a return address: mov (%r15,%r10,8), %rcx; call *%rcx. */
INLINE bool v8_follows_dispatch(__u64 code)
{
	return code >> 16 == 0xd1ffd70c8b4bULL;
}

/* A direct call, one through a register, or one through the table of built-ins at %r13. */
INLINE bool v8_follows_call(__u64 code)
{
	return (__u8)(code >> 24) == 0xe8 || (code >> 48 & 0xf8ff) == 0xd0ff || (code >> 8 & 0xffffff) == 0x95ff41;
}

/* For code that has no frame, or has only just pushed the frame pointer: where its return address is. */
INLINE __u64 v8_return_slot(const struct unwind_state *state, struct stack_reader *reader)
{
	return frameless_word(reader, state->sp) == state->bp ? state->sp + 8 : state->sp;
}

INLINE __u64 v8_return_address(const struct unwind_state *state, struct stack_reader *reader)
{
	return frameless_word(reader, v8_return_slot(state, reader));
}

INLINE void v8_leave_frameless(struct unwind_state *state, struct stack_reader *reader)
{
	__u64 slot = v8_return_slot(state, reader);

	jit_arrive(state, frameless_word(reader, slot), slot + 8, state->bp, true);
}

/* Before it calls the deoptimiser, V8 moves the optimised frame off the stack, to %rbx plus an offset that only the
 * code states: lea N(%rbx), %rdx. The first word there is the size. The frame pointer stays as it was. This gives the
 * address of the frame pointer's word in the copy, or 0. */
INLINE __u64 v8_find_moved_frame(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	__u64 code = runtime_word(walk, state->pc - 76);

	if ((code & 0xffffff) != 0x938d48)
		code = runtime_word(walk, state->pc - 70);
	if ((code & 0xffffff) != 0x938d48 || !(state->known & UNWIND_BIT(UNWIND_BX)))
		return 0;
	__u64 size = runtime_word(walk, state->bx), place = state->bp - (frameless_word(reader, state->sp) + 8 - size);
	return place < size ? state->bx + (__u32)(code >> 24) + place : 0;
}
