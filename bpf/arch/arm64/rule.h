/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a row of an unwind table can say on arm64. */
#pragma once

#include "bpf/arch/arm64/registers.h"

/* The CFA (canonical frame address) is the caller's stack pointer. */
enum rule_kind {
	RULE_NONE, /* no row: step by frame pointer, unless it has RULE_UNPROVEN */
	RULE_SP, /* CFA = sp + cfa_offset, the return address is on the stack or in x30, and there are no flags */
	RULE_BP, /* the same from x29 */
	RULE_GENERAL, /* CFA = cfa_register + cfa_offset, as changed by the flags */
	RULE_ENTRY, /* the outermost frame. With a cfa_offset, it is returned to. */
	RULE_SENTINEL, /* RULE_ENTRY if it is returned to from the very top of a stack, and otherwise RULE_GENERAL */
	RULE_CLONE, /* RULE_GENERAL in the parent, RULE_ENTRY in the new thread */
	RULE_SIGNAL, /* the interrupted registers are at sp + cfa_offset */
	RULE_THROWING, /* RULE_SP, if the word before that copy of the return address is the CFA */
	RULE_REWRITING,
	RULE_UNTRACED, /* the host works the rule out when a walk needs it */
	RULE_UNSUPPORTED,
	RULE_DAMAGED,
	RULE_KINDS /* a runtime may have more: see RUNTIME_RULE */
};

enum rule_flag {
	RULE_DEREF = 1 << 0, /* load the CFA from that address, and add cfa_addend */
	RULE_SWITCHES_STACK = 1 << 1, /* the CFA may be below sp */
	RULE_UNPROVEN = 1 << 7, /* for RULE_NONE: the code is not known to keep a frame */
};

/* Values of bp_offset and x28_offset that are not offsets. */
#define RULE_UNCHANGED 0
#define RULE_LOST 1
/* Its value for a frame record, which is the caller's x29 and then the return address. */
#define RULE_RECORD (-8)

/* There is no padding, so rules may be compared as bytes. */
struct unwind_rule {
	__s32 cfa_offset;
	__s32 return_offset; /* from the CFA, or 0 if the return address is in return_register */
	__s16 bp_offset; /* of the caller's x29, from CFA + return_offset: both may be at the bottom of a large frame */
	union {
		__s16 x28_offset; /* likewise, unless the rule has flags or is a runtime's */
		__s16 cfa_addend;
	};
	__u8 kind; /* enum rule_kind */
	__u8 flags; /* enum rule_flag */
	__u8 cfa_register, return_register; /* enum unwind_register */
};

_Static_assert(sizeof(struct unwind_rule) == 16, "maps and caches count on the size of a rule");

/* Code that has not saved x30 has called nothing. If it is returned to all the same, and the chain of frame records
 * has ended, that address was made up for a coroutine's first frame. */
/* quick.h works nothing out beforehand. */
struct quick_rule {
};

static inline int unwind_is_sentinel(const struct unwind_state *state, const struct unwind_rule *rule)
{
	__u32 known = state->known & (UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_BP) | UNWIND_BIT(UNWIND_LR));

	if (rule->kind == RULE_SP && !rule->cfa_offset && !state->bp)
		return known == (UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_BP));
	return rule->kind == RULE_SENTINEL && !state->interrupted && state->sp % ARCH_SMALLEST_PAGE == 0;
}
