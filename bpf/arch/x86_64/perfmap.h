/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Code that a perf map names keeps frame pointers, but the handlers of V8's bytecodes keep no frame. They have most
 * samples of its interpreter, and their caller is the one frame that tells which function is running.
 *
 * A word on top of the stack that merely looks like a return address may be left from an earlier call, so this asks
 * for more. */
#pragma once

#define CODE_V8_DISPATCH 0xd1ffd70c8b4bULL /* mov (%r15,%r10,8), %rcx; call *%rcx */
#define CODE_V8_POP_AND_JUMP 0xe1ff00c48348ULL /* add $N, %rsp; jmp *%rcx */
#define CODE_MOVE_REGISTER 0xc08b48
#define V8_MOST_LAST_MOVES 4
/* Few built-ins are longer. */
#define V8_BUILTIN_REACH 16384

/* A JavaScript function's frame begins with two tagged pointers, its context and itself. That of a handler or a stub
 * begins with a small even number, so if either has made a frame, this is false. */
INLINE bool perfmap_is_under_javascript(const struct unwind_state *state, struct stack_reader *reader)
{
	return frameless_word(reader, state->bp - 16) % 8 == 1 && frameless_word(reader, state->bp - 8) % 8 == 1;
}

/* A handler that has made a frame gives the frame pointer back first. It then moves a few registers, and pops the rest
 * just before it jumps to the next. Returns how much that is, or 0. */
UNWIND_OUT_OF_LINE __u64 perfmap_left_to_pop(__u64 pc, struct stack_reader *reader)
{
	for (int i = 0; i <= V8_MOST_LAST_MOVES; i++, pc += 3) {
		__u64 code = frameless_word(reader, pc);

		if ((code & 0xffff00ffffffULL) == CODE_V8_POP_AND_JUMP)
			return (__u8)(code >> 24);
		if ((code & 0xc0fff8) != CODE_MOVE_REGISTER)
			break;
	}
	return 0;
}

INLINE __u64 perfmap_frameless_size(const struct unwind_state *state, struct stack_reader *reader)
{
	if (!state->interrupted || !perfmap_is_under_javascript(state, reader) || frameless_size(state, reader))
		return 0;
	__u64 size = perfmap_left_to_pop(state->pc, reader);
	if (size)
		return size + 8;
	__u64 caller = frameless_word(reader, state->sp);
	__u64 call = frameless_word(reader, caller - 8);
	if (call >> 16 == CODE_V8_DISPATCH)
		return 8;
	return (__u8)(call >> 24) == CODE_CALL && state->pc - (caller + ((__s64)call >> 32)) < V8_BUILTIN_REACH ? 8 : 0;
}
