/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Stepping by a lesson. */
#pragma once

/* Leaves the value in walk->term. */
VERIFIED_ONCE int lesson_evaluate(struct runtime_walk *walk, const struct term *term, struct unwind_state *state,
				  struct stack_reader *reader)
{
	if (!walk || !term || !state || !reader || term->base >= TERM_UNKNOWN ||
	    !unwind_value(state, term->base, reader, &walk->term))
		return false;
	walk->term += term->offsets[0];
	UNROLLED
	for (int i = 0; i < TERM_LOADS; i++) {
		if (i >= term->loads)
			break;
		if (!stack_read(reader, walk->term, &walk->term))
			return false;
		walk->term += term->offsets[i + 1];
	}
	return true;
}

/* Generated code keeps no register for its caller, but for the frame pointer. */
INLINE void jit_arrive(struct unwind_state *state, __u64 pc, __u64 sp, __u64 bp, bool knows_bp)
{
	state->pc = unwind_unsigned(state, pc);
	state->sp = sp;
	state->bp = bp;
	state->interrupted = 0;
	state->known = UNWIND_BIT(UNWIND_SP) | (__u32)knows_bp << UNWIND_BP;
}
