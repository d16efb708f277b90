/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* BPF's short cut for a plain rule whose words are all in the reader. It has one branch, since the verifier follows
 * each through every round of a loop. */
#pragma once

#include "bpf/unwind/step.h"

#define QUICK_REACH 256
#define QUICK_PLACE(field) __builtin_offsetof(struct unwind_state, field)

INLINE bool quick_reaches(__s64 offset)
{
	return offset == RULE_UNCHANGED || (offset <= -8 && offset >= -QUICK_REACH);
}

/* What the rule leaves alone is written to the pc, which the step sets last. */
INLINE void quick_rule_prepare(struct quick_rule *quick, const struct unwind_rule *rule)
{
	__u64 keeps_bx = unwind_bit(rule->bx_offset - RULE_LOST);
	__s64 bp = rule->bp_offset, bx = rule->bx_offset * keeps_bx;
	__u64 has_bp = unwind_bit(bp), has_bx = unwind_bit(bx);

	quick->reach = 0xffff;
	if ((rule->kind != RULE_SP && rule->kind != RULE_BP) || rule->cfa_offset <= 0 || !quick_reaches(bp) ||
	    !quick_reaches(bx))
		return;
	bp = unwind_choose(has_bp, bp, -8);
	bx = unwind_choose(has_bx, bx, -8);
	quick->reach = -8 - (bp < bx ? bp : bx);
	quick->by_bp = rule->kind - RULE_SP;
	quick->bp_from = QUICK_REACH + bp;
	quick->bx_from = QUICK_REACH + bx;
	quick->bp_to = unwind_choose(has_bp, QUICK_PLACE(bp), QUICK_PLACE(pc));
	quick->bx_to = unwind_choose(has_bx, QUICK_PLACE(bx), QUICK_PLACE(pc));
	UNROLLED
	for (int i = 0; i < UNWIND_LAZY_REGISTERS; i++)
		quick->saves_to[i] =
			unwind_choose(unwind_bit(rule->saves & 15 << 4 * i), QUICK_PLACE(saved[i]), QUICK_PLACE(pc));
	quick->learnt = has_bp << UNWIND_BP | has_bx << UNWIND_BX;
	quick->kept = unwind_choose(keeps_bx, UNWIND_ALL_KNOWN, UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_BP));
}

/* False, with nothing changed, if the step is for unwind_step() to take. `doubt` turns negative on any reason for that.
 */
INLINE bool unwind_quickly(struct unwind_state *state, const struct unwind_rule *rule, const struct quick_rule *quick,
			   const struct stack_reader *reader)
{
	__u64 by_bp = quick->by_bp, cfa = unwind_choose(by_bp, state->bp, state->sp) + (__u32)rule->cfa_offset;
	__u64 at = cfa - 8 - reader->low;
	const __u8 *return_slot = &reader->bytes[at % ARCH_SMALLEST_PAGE];
	__u64 pc = WORD_AT(return_slot);
	__s64 doubt = at | (at - quick->reach) | (reader->size - 1 - at) | ((state->known >> UNWIND_BP & 1) - by_bp) |
		      (cfa - state->sp - 1) | (pc - 1);

	OPAQUE(doubt);
	if (doubt < 0)
		return false;
	__u8 *places = (__u8 *)state;

	*(__u64 *)(places + quick->bp_to) = WORD_AT(return_slot + quick->bp_from + 8 - QUICK_REACH);
	*(__u64 *)(places + quick->bx_to) = WORD_AT(return_slot + quick->bx_from + 8 - QUICK_REACH);
	UNROLLED
	for (int i = 0; i < UNWIND_LAZY_REGISTERS; i++)
		*(__u64 *)(places + quick->saves_to[i]) = cfa << 16 | rule->saves;
	state->known = (state->known | quick->learnt) & quick->kept;
	state->pc = pc;
	state->sp = cfa;
	state->interrupted = 0;
	return true;
}
