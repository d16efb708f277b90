/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* HotSpot's frames on arm64. */
#pragma once

#include "bpf/arch/arm64/code.h"

/* From an interpreted frame's frame pointer. Before JDK 9 it has no class mirror, and the last two are higher. */
#define HOTSPOT_SENDER_SP (-8)
#define HOTSPOT_LAST_SP (-16) /* 0, except during a call of Java code */
#define HOTSPOT_METHOD (-24)
#define HOTSPOT_BYTECODE (-72)
#define HOTSPOT_MONITORS (-80)
#define HOTSPOT_MIRROR_WORDS 2
/* From any frame's frame pointer, or the top of a compiled one less HOTSPOT_LINK_SIZE. */
#define HOTSPOT_CALLER_BP 0
#define HOTSPOT_CALLER_PC 8
#define HOTSPOT_LINK_SIZE 16
#define HOTSPOT_BARE_SIZE 0 /* what a call leaves on the stack */

#define HOTSPOT_BYTECODE_REGISTER 22
/* An adapter for calls from compiled code has moved the stack pointer, and holds its caller's here, by version. */
#define HOTSPOT_SENDER_SP_REGISTERS 19, 13
#define HOTSPOT_THROWER_REGISTER UNWIND_LR /* the return address, on the way to a handler */

/* For the stubs that follow a method's code, none of which pushes anything. */
INLINE bool hotspot_looks_bare(const struct unwind_state *state)
{
	return true;
}

/* Of a frame that ends at `top`, if that is the stack pointer. Otherwise 0. */
INLINE __u64 hotspot_unsaved_return(const struct unwind_state *state, __u64 top)
{
	return top == state->sp && state->interrupted ? state->lr : 0;
}

/* `code` is the next two instructions. Nothing in the registers tells how far a prologue or an epilogue has got, so
 * there is no guess at a return, at the poll before one, or at a change of the stack pointer. */
INLINE enum hotspot_guess hotspot_guess_frame(const struct unwind_state *state, __u64 code, bool is_in_prologue)
{
	__u32 first = code, second = code >> 32;
	bool polls = (first & 0xffe0ffff) == 0xeb2063ff || (second & 0xffe0ffff) == 0xeb2063ff || second == 0xb940011f;
	bool moves_sp = (first & 0x1e0003ff) == 0x100003ff || (first & 0x3a8003e0) == 0x288003e0;

	if (is_in_prologue || first == CODE_RETURN || second == CODE_RETURN || polls || moves_sp)
		return HOTSPOT_NO_GUESS;
	return HOTSPOT_FULL;
}

/* `code` is the eight bytes before an address. */
INLINE bool hotspot_follows_call(__u64 code)
{
	return code_calls(code >> 32);
}
