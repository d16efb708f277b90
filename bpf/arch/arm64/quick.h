/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* BPF's short cut for a plain rule whose words are all in the reader. It has one branch, since the verifier follows
 * each through every round of a loop. */
#pragma once

#include "bpf/unwind/step.h"

INLINE void quick_rule_prepare(struct quick_rule *quick, const struct unwind_rule *rule)
{
}

/* Makes `doubt` negative if the word has not been read. */
INLINE __u64 stack_peek(const struct stack_reader *reader, __u64 address, __s64 *doubt)
{
	__u64 at = address - reader->low;

	*doubt |= at | (reader->size - 1 - at);
	return WORD_AT(&reader->bytes[at % ARCH_SMALLEST_PAGE]);
}

/* False, with nothing changed, if the step is for unwind_step() to take. `doubt` turns negative on any reason for that,
 * such as a bp_offset that is odd, and so RULE_LOST. */
INLINE bool unwind_quickly(struct unwind_state *state, const struct unwind_rule *rule, const struct quick_rule *quick,
			   const struct stack_reader *reader)
{
	__u64 kind = rule->kind - RULE_SP, by_bp = unwind_bit(kind);
	__u64 is_known = state->known >> (UNWIND_SP - by_bp * (UNWIND_SP - UNWIND_BP)) & 1;
	__u64 cfa = unwind_choose(by_bp, state->bp, state->sp) + rule->cfa_offset, slot = cfa + rule->return_offset;
	__s64 doubt = kind | (1 - kind) | (is_known - 1) | (cfa - state->sp - 1) | ~(__s64)rule->return_offset |
		      (__u64)rule->bp_offset << 63;
	__u64 pc = unwind_unsigned(state, stack_peek(reader, slot, &doubt));
	__u64 bp = stack_peek(reader, slot + rule->bp_offset, &doubt);

	doubt |= pc - 1;
	OPAQUE(doubt);
	if (doubt < 0)
		return false;
	__u64 has_bp = unwind_bit(rule->bp_offset);

	unwind_note_x28(state, slot, rule->x28_offset);
	state->bp = unwind_choose(has_bp, bp, state->bp);
	state->known = (state->known & UNWIND_PASSED_ON) | has_bp << UNWIND_BP | UNWIND_BIT(UNWIND_SP);
	state->pc = pc;
	state->sp = cfa;
	state->interrupted = 0;
	return true;
}
