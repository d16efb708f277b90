/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a row of an unwind table can say on x86-64. */
#pragma once

#include <linux/types.h>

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
	RULE_UNSUPPORTED,
	RULE_DAMAGED,
	RULE_KINDS /* a runtime may have more: see RUNTIME_RULE */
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
