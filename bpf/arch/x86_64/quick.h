/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* BPF's short cut for a plain rule whose words are all in the reader. It has one branch, since the verifier follows
 * each through every round of a loop. */
#pragma once

#include "bpf/unwind/reader.h"
#include "bpf/unwind/step.h"

/* False, with nothing changed, if the step is for unwind_step() to take. `doubt` turns negative on any reason for that,
 * such as a bp_offset that is odd, and so RULE_LOST. */
INLINE bool unwind_quickly(struct unwind_state *state, const struct unwind_rule *rule,
			   const struct stack_reader *reader)
{
	__u64 kind = rule->kind - RULE_SP, by_bp = unwind_bit(kind), knows_bp = state->known >> UNWIND_BP & 1;
	__u64 cfa = unwind_choose(by_bp, state->bp, state->sp) + rule->cfa_offset;
	__s64 doubt = kind | (1 - kind) | (knows_bp - by_bp) | (cfa - state->sp - 1) | (__u64)rule->bp_offset << 63;
	__u64 pc = stack_peek(reader, cfa - 8, &doubt), bp = stack_peek(reader, cfa + rule->bp_offset, &doubt);
	__u64 bx = stack_peek(reader, cfa + rule->bx_offset, &doubt);

	doubt |= pc - 1;
	OPAQUE(doubt);
	if (doubt < 0)
		return false;
	__u64 has_bp = unwind_bit(rule->bp_offset), has_bx = unwind_bit(rule->bx_offset);

	unwind_note_saves(state, cfa, rule->saves);
	state->bp = unwind_choose(has_bp, bp, state->bp);
	state->bx = unwind_choose(has_bx, bx, state->bx);
	state->known |= has_bp << UNWIND_BP | has_bx << UNWIND_BX;
	state->known &= unwind_choose(unwind_bit(rule->bx_offset - RULE_LOST), UNWIND_ALL_KNOWN,
				      UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_BP));
	state->pc = pc;
	state->sp = cfa;
	state->interrupted = 0;
	return true;
}
