/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a row of an unwind table can say on x86-64. */
#pragma once

#include "bpf/arch/x86_64/registers.h"

/* The CFA (canonical frame address) is the caller's stack pointer. */
enum rule_kind {
	RULE_NONE, /* no row: step by frame pointer, unless it has RULE_UNPROVEN */
	RULE_SP, /* CFA = sp + cfa_offset, the return address is just below it, and there are no flags */
	RULE_BP, /* the same from bp */
	RULE_GENERAL, /* CFA = cfa_register + cfa_offset, as changed by the flags */
	RULE_ENTRY, /* the outermost frame. With a cfa_offset, only if it is returned to, and otherwise RULE_SP. */
	RULE_SENTINEL, /* RULE_ENTRY if it is returned to from the very top of a stack, and otherwise RULE_GENERAL */
	RULE_PLT, /* RULE_SP, with a word more from byte `operand` of each 16-byte stub */
	RULE_CLONE, /* RULE_SP in the parent, RULE_ENTRY in the new thread */
	RULE_SIGNAL, /* the interrupted registers are at sp + cfa_offset */
	RULE_THROWING, /* the return address has been overwritten, and a copy is at bp + cfa_offset, after the CFA */
	RULE_REWRITING,
	RULE_UNTRACED, /* the host works the rule out when a walk needs it */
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
	RULE_UNPROVEN = 1 << 7, /* for RULE_NONE: the code is not known to keep a frame */
};

/* Values of bp_offset and bx_offset that are not offsets. */
#define RULE_UNCHANGED 0
#define RULE_LOST 1 /* for bx, this loses all but sp and bp */

/* The four bits that `saves` has for each of r12 to r15 are RULE_UNCHANGED, this, or the number of words by which
 * the caller's value lies below the return address. */
#define SAVE_LOST 15

/* Assembly may base a frame on any register. One that no callee has to save is taken to be unchanged, since the author
 * of such a frame knows what it calls. There is no padding, so rules may be compared as bytes. */
struct unwind_rule {
	__s32 cfa_offset;
	__s16 bp_offset, bx_offset; /* where the caller's values are, from the CFA */
	__s16 cfa_addend;
	__u8 kind; /* enum rule_kind */
	__u8 flags; /* enum rule_flag */
	__u8 cfa_register, operand; /* enum unwind_register */
	__u16 saves;
};

_Static_assert(sizeof(struct unwind_rule) == 16, "maps and caches count on the size of a rule");

/* What quick.h works out from a rule beforehand. A `from` is an offset into the top of the frame, and a `to` one into
 * struct unwind_state. */
struct quick_rule {
	__u8 bp_from, bx_from, bp_to, bx_to, saves_to[UNWIND_LAZY_REGISTERS];
	__u16 learnt, kept; /* bits of `known` */
	__u16 reach; /* how far below the return address it reads; further than any page if the rule is not plain */
	__u8 by_bp;
};

static inline int unwind_is_sentinel(const struct unwind_state *state, const struct unwind_rule *rule)
{
	return rule->kind == RULE_SENTINEL && !state->interrupted && state->sp % ARCH_SMALLEST_PAGE == 0;
}
