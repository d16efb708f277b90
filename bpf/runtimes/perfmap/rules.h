/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Code that a perf map names keeps frame pointers, but the handlers of V8's bytecodes keep no frame. They have most
 * samples of its interpreter, and their caller is the one frame that tells which function is running.
 *
 * A word on top of the stack that merely looks like a return address may be left from an earlier call, so this asks
 * for more. */
#pragma once

#define CODE_V8_DISPATCH 0xd1ffd70c8b4bULL /* mov (%r15,%r10,8), %rcx; call *%rcx */
/* Few built-ins are longer. */
#define V8_BUILTIN_REACH 16384

/* A JavaScript function's frame begins with two tagged pointers, its context and itself. That of a handler or a stub
 * begins with a small even number, so if either has made a frame, this is false. */
INLINE bool perfmap_is_under_javascript(const struct unwind_state *state, struct stack_reader *reader)
{
	return frameless_word(reader, state->bp - 16) % 8 == 1 && frameless_word(reader, state->bp - 8) % 8 == 1;
}

INLINE bool perfmap_is_frameless(const struct unwind_state *state, struct stack_reader *reader)
{
	if (!state->interrupted || !perfmap_is_under_javascript(state, reader) || frameless_size(state, reader))
		return false;
	__u64 caller = frameless_word(reader, state->sp);
	__u64 call = frameless_word(reader, caller - 8);
	if (call >> 16 == CODE_V8_DISPATCH)
		return true;
	return (__u8)(call >> 24) == CODE_CALL && state->pc - (caller + ((__s64)call >> 32)) < V8_BUILTIN_REACH;
}
