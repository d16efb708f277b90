/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The types of a stack walk, shared by BPF and the host. The step itself is in unwind_step.h. */
#pragma once

#include "bpf/arch/x86_64/registers.h"

#include <linux/types.h>

/* Why a walk ended. Only WALK_WHOLE means that it reached the thread's entry point. */
enum walk_end {
	WALK_ON, /* it has not ended */
	WALK_WHOLE,
	WALK_TRUNCATED,
	WALK_NOT_LOADED,
	WALK_NO_BUDGET,
	WALK_32_BIT,
	WALK_NO_MAPPING,
	/* No row, and a frame pointer of zero. That is how a chain ends, but code that keeps no frame pointer may hold
	 * a zero there at any depth, so it proves nothing. */
	WALK_CHAIN_ENDED,
	WALK_NO_FRAME_POINTER, /* no row, and the frame pointer does not point up the stack */
	WALK_UNSUPPORTED_RULE,
	WALK_DAMAGED_TABLE,
	WALK_LOST_REGISTER,
	WALK_UNREADABLE,
	WALK_BAD_FRAME, /* the caller's frame is not above this one, or its address is zero */
	WALK_OTHER_STACK, /* the caller is on a goroutine's stack that could not be reached */
	WALK_END_COUNT
};

struct unwind_row {
	__u32 start; /* a file offset */
	__u32 rule; /* an index into the table's rules */
};

/* The CFA (canonical frame address) is the caller's stack pointer. */
enum rule_kind {
	RULE_NONE, /* no row: step by frame pointer */
	RULE_SP, /* CFA = sp + cfa_offset, the return address is just below it, and there are no flags */
	RULE_BP, /* the same from bp */
	RULE_GENERAL, /* CFA = cfa_register + cfa_offset, as changed by the flags */
	RULE_ENTRY, /* the outermost frame */
	RULE_PLT, /* RULE_SP, with a word more from byte `operand` of each 16-byte stub */
	RULE_CLONE, /* RULE_SP in the parent, RULE_ENTRY in the new thread */
	RULE_SIGNAL, /* the interrupted registers are at sp + cfa_offset */
	RULE_GO_SYSTEMSTACK, /* the caller is the thread's goroutine; cfa_offset is that of m.curg */
	RULE_GO_CGOCALL, /* a depth and a goroutine are at sp + cfa_offset; add cfa_addend to that place */
	RULE_UNSUPPORTED,
	RULE_DAMAGED,
};

/* For RULE_GENERAL. */
enum rule_flag {
	RULE_INDEXED = 1 << 0, /* add 8 times the register `operand` to the CFA */
	RULE_DEREF = 1 << 1, /* then load the CFA from that address, and add cfa_addend */
	RULE_RETURN_IN_REGISTER = 1 << 2, /* the return address is in the register `operand` */
	RULE_BP_FROM_BP = 1 << 3, /* bp_offset counts from bp, as in a realigned frame */
	RULE_BX_FROM_BP = 1 << 4,
	RULE_SWITCHES_STACK = 1 << 5, /* the CFA may be below sp */
	RULE_RESUMES = 1 << 6, /* the "return address" is that of an interrupted instruction */
};

/* Values of bp_offset and bx_offset that are not offsets. */
#define RULE_UNCHANGED 0
#define RULE_LOST 1

/* Of the registers that a callee saves, only bp and bx are followed: compilers and the lazy-binding trampoline base
 * no frame that makes a call on any other. There is no padding, so rules may be compared as bytes. */
struct unwind_rule {
	__s32 cfa_offset;
	__s16 bp_offset, bx_offset; /* where the caller's values are, from the CFA */
	__s16 cfa_addend;
	__u8 kind; /* enum rule_kind */
	__u8 flags; /* enum rule_flag */
	__u8 cfa_register, operand; /* enum unwind_register */
	__u16 unused;
};

_Static_assert(sizeof(struct unwind_rule) == 16, "maps and caches count on the size of a rule");

/* The address whose rule applies. A return address may lie beyond the end of the function that made the call. */
static inline __u64 unwind_address(const struct unwind_state *state)
{
	return state->pc - !state->interrupted;
}

/* The address to record, once the rule is known. It differs from unwind_address() for a signal trampoline alone, which
 * is "returned to" at its first byte and would otherwise get the name of whatever lies before it. */
static inline __u64 unwind_frame_address(const struct unwind_state *state, const struct unwind_rule *rule)
{
	return rule->kind == RULE_SIGNAL ? state->pc : unwind_address(state);
}
