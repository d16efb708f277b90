/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Interrupted x86-64 code that has no row and, at this instruction, no frame of its own. The frame pointer is then its
 * caller's, and following it would leave the caller out. In V8's interpreter that is most samples: the handlers of
 * bytecodes keep no frame, and their caller is the one frame that tells which function is running.
 *
 * A word on top of the stack that merely looks like a return address may be left from an earlier call, so these tests
 * ask for more. Each compares the bytes of instructions, read as one little-endian word. */
#pragma once

#include "bpf/abi/unwind.h"

#define CODE_PUSH_BP 0x55
#define CODE_SP_TO_BP 0xe58948U /* mov %rsp, %rbp */
#define CODE_SP_TO_BP_OTHER 0xec8b48U /* the same, as HotSpot spells it */
#define CODE_RETURN 0xc3
#define CODE_RETURN_AND_POP 0xc2
#define CODE_CALL 0xe8
#define CODE_V8_DISPATCH 0xd1ffd70c8b4bULL /* mov (%r15,%r10,8), %rcx; call *%rcx */
/* Few built-ins are longer. */
#define V8_BUILTIN_REACH 16384

/* Inlined, these would take a walk past the 512 bytes of stack that BPF allows. */
#define UNWIND_OUT_OF_LINE static __attribute__((noinline))

/* 0 if it cannot be read. A copied stack comes without the code. */
UNWIND_OUT_OF_LINE __u64 frameless_word(struct stack_reader *reader, __u64 address)
{
	__u64 word;

	return stack_read(reader, address, &word) ? word : 0;
}

UNWIND_INLINE bool frameless_is_prologue(__u64 code)
{
	return (__u32)code == (CODE_SP_TO_BP << 8 | CODE_PUSH_BP) ||
	       (__u32)code == (CODE_SP_TO_BP_OTHER << 8 | CODE_PUSH_BP);
}

/* A JavaScript function's frame begins with two tagged pointers, its context and itself. That of a handler or a stub
 * begins with a small even number, so if either has made a frame, this is false. */
UNWIND_INLINE bool frameless_under_javascript(const struct unwind_state *state, struct stack_reader *reader)
{
	return frameless_word(reader, state->bp - 16) % 8 == 1 && frameless_word(reader, state->bp - 8) % 8 == 1;
}

UNWIND_INLINE bool frameless_was_called_by_v8(const struct unwind_state *state, struct stack_reader *reader)
{
	__u64 caller = frameless_word(reader, state->sp);

	if (!frameless_under_javascript(state, reader))
		return false;
	__u64 call = frameless_word(reader, caller - 8);
	if (call >> 16 == CODE_V8_DISPATCH)
		return true;
	return (__u8)(call >> 24) == CODE_CALL && state->pc - (caller + ((__s64)call >> 32)) < V8_BUILTIN_REACH;
}

/* How far above the stack pointer the caller's lies, or 0 if the frame pointer is to be followed. */
UNWIND_OUT_OF_LINE __u64 frameless_size(const struct unwind_state *state, struct stack_reader *reader)
{
	if (!state->interrupted)
		return 0;
	__u64 code = frameless_word(reader, state->pc - 1);
	if (frameless_is_prologue(code))
		return 16;
	code >>= 8;
	if (frameless_is_prologue(code) || (__u8)code == CODE_RETURN || (__u8)code == CODE_RETURN_AND_POP)
		return 8;
	return frameless_was_called_by_v8(state, reader) ? 8 : 0;
}
