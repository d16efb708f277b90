/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Interrupted x86-64 code that has no row and, at this instruction, no frame of its own. The frame pointer is then its
 * caller's, and following it would leave the caller out.
 *
 * Each test compares the bytes of instructions, read as one little-endian word. */
#pragma once

#include "bpf/abi/unwind.h"

#define CODE_PUSH_BP 0x55
#define CODE_SP_TO_BP 0xe58948U /* mov %rsp, %rbp */
#define CODE_SP_TO_BP_OTHER 0xec8b48U /* the same, in its other encoding */
#define CODE_RETURN 0xc3
#define CODE_RETURN_AND_POP 0xc2
#define CODE_CALL 0xe8

INLINE bool frameless_is_prologue(__u64 code)
{
	return (__u32)code == (CODE_SP_TO_BP << 8 | CODE_PUSH_BP) ||
	       (__u32)code == (CODE_SP_TO_BP_OTHER << 8 | CODE_PUSH_BP);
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
	return frameless_is_prologue(code) || (__u8)code == CODE_RETURN || (__u8)code == CODE_RETURN_AND_POP ? 8 : 0;
}

INLINE bool unwind_is_frameless(const struct unwind_state *state, struct stack_reader *reader)
{
	return frameless_size(state, reader);
}
