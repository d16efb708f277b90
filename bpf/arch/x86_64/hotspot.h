/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* HotSpot's frames on x86-64. */
#pragma once

/* From an interpreted frame's frame pointer. Before JDK 9 it has no class mirror, and the last two are a word higher.
 */
#define HOTSPOT_SENDER_SP (-8)
#define HOTSPOT_LAST_SP (-16) /* 0, except during a call of Java code */
#define HOTSPOT_METHOD (-24)
#define HOTSPOT_BYTECODE (-64)
#define HOTSPOT_MONITORS (-72)
#define HOTSPOT_MIRROR_WORDS 1
/* From any frame's frame pointer, or the top of a compiled one less HOTSPOT_LINK_SIZE. */
#define HOTSPOT_CALLER_BP 0
#define HOTSPOT_CALLER_PC 8
#define HOTSPOT_LINK_SIZE 16
#define HOTSPOT_BARE_SIZE 8 /* what a call leaves on the stack */

#define HOTSPOT_BYTECODE_REGISTER UNWIND_R13
#define HOTSPOT_SENDER_SP_REGISTERS UNWIND_R13 /* on the way into the interpreter */
#define HOTSPOT_THROWER_REGISTER UNWIND_DX /* the return address, on the way to a handler */

/* Nothing is on the stack yet, or any more, but a return address. */
INLINE bool hotspot_looks_bare(const struct unwind_state *state)
{
	return state->sp % 16 == 8;
}

/* A return address is always on the stack. */
INLINE __u64 hotspot_unsaved_return(const struct unwind_state *state, __u64 top)
{
	return 0;
}

/* `code` is the next eight bytes. Without a guess, the instruction is one of a barrier, which saves registers. */
INLINE enum hotspot_guess hotspot_guess_frame(const struct unwind_state *state, __u64 code, bool is_in_prologue)
{
	__u32 three = code & 0xffffff;
	bool subtracts = (three & 0xfffdff) == 0xec8148, adds = (three & 0xfffdff) == 0xc48148;
	__u8 opcode = (__u8)code == 0x41 ? code >> 8 : code;

	if (hotspot_looks_bare(state))
		return is_in_prologue || (opcode >> 4 != 5 && !subtracts && !adds) ? HOTSPOT_BARE : HOTSPOT_NO_GUESS;
	if ((__u8)code == 0x5d /* pop %rbp */ ||
	    (is_in_prologue && (subtracts || three == 0xec8b48 /* mov %rsp, %rbp */)))
		return HOTSPOT_PUSHED;
	if (is_in_prologue && (three & 0x3fffff) == 0x2c8948) /* mov %rbp, N(%rsp) */
		return HOTSPOT_UNSAVED;
	return opcode >> 4 == 5 || subtracts ? HOTSPOT_NO_GUESS : HOTSPOT_FULL;
}

/* `code` is the eight bytes before an address. */
INLINE bool hotspot_follows_call(__u64 code)
{
	return (__u8)(code >> 24) == 0xe8 || (code >> 48 & 0xf8ff) == 0xd0ff;
}
