/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step from a frame to its caller on arm64. unwind/step.h says what it needs.
 *
 * A call leaves the return address in x30, which is the frame's own only where it was interrupted. A frame record may
 * lie anywhere in its frame, so a step by frame pointer does not give the caller's stack pointer. */
#pragma once

#include "bpf/abi/unwind.h"
#include "bpf/arch/arm64/code.h"

/* Assembly may keep its frame or its return address in one of x0 to x18, since its author knows what it calls. */
#define UNWIND_PASSED_ON ((UNWIND_BIT(UNWIND_X19) - 1) | UNWIND_BIT(UNWIND_BP))

INLINE bool unwind_knows(const struct unwind_state *state, enum unwind_register reg)
{
	return state->known >> reg & 1;
}

/* Leaves the register's value in `value`. */
INLINE bool unwind_value(struct unwind_state *state, __u8 number, struct stack_reader *reader, __u64 *value)
{
	__u64 reg = number;

	OPAQUE(reg);
	reg &= 31;
	*value = state->registers[reg];
	return unwind_knows(state, reg);
}

INLINE void unwind_note_x28(struct unwind_state *state, __u64 from, __s16 offset)
{
	state->x28_slot = unwind_choose(unwind_bit(offset), from + offset, state->x28_slot);
}

/* Moves to the caller, whose pc is already in place. A program or a thread may begin with zeros in x29 and x30. */
INLINE enum walk_end unwind_arrive(struct unwind_state *state, __u64 cfa)
{
	state->pc = unwind_unsigned(state, state->pc);
	state->sp = cfa;
	state->known = (state->known & UNWIND_PASSED_ON) | UNWIND_BIT(UNWIND_SP);
	state->interrupted = 0;
	if (state->pc)
		return WALK_ON;
	return !state->bp && unwind_knows(state, UNWIND_BP) ? WALK_WHOLE : WALK_BAD_FRAME;
}

/* A frame pointer that cannot be restored ends the walk only if a later frame needs it. */
UNWIND_OUT_OF_LINE enum walk_end unwind_return(struct unwind_state *state, __u64 cfa, const struct unwind_rule *rule,
					       struct stack_reader *reader)
{
	__u64 slot = cfa + rule->return_offset;

	if (!rule->return_offset && !unwind_value(state, rule->return_register, reader, &state->pc))
		return WALK_LOST_REGISTER;
	if (rule->bp_offset != RULE_UNCHANGED) {
		state->known &= ~UNWIND_BIT(UNWIND_BP);
		if (rule->bp_offset != RULE_LOST && stack_read(reader, slot + rule->bp_offset, &state->bp))
			state->known |= UNWIND_BIT(UNWIND_BP);
	}
	if (rule->return_offset && !stack_read(reader, slot, &state->pc))
		return rule->flags & RULE_SWITCHES_STACK ? WALK_OTHER_STACK : WALK_UNREADABLE;
	return unwind_arrive(state, cfa);
}

/* Out of generated code that has no frame record, but may have moved the stack pointer by `size` or more. */
INLINE enum walk_end unwind_frameless(struct unwind_state *state, __u64 size, struct stack_reader *reader)
{
	state->pc = state->lr;
	unwind_arrive(state, state->sp + size);
	state->known &= ~UNWIND_BIT(UNWIND_SP);
	return state->pc ? WALK_ON : WALK_BAD_FRAME;
}

INLINE enum walk_end unwind_by_frame_pointer(struct unwind_state *state, struct stack_reader *reader)
{
	__u64 bp = state->bp;

	if (!unwind_knows(state, UNWIND_BP))
		return WALK_NO_FRAME_POINTER;
	if (!bp)
		return WALK_CHAIN_ENDED;
	if (bp + 8 < state->sp || bp % 8 || !stack_read(reader, bp, &state->bp) ||
	    !stack_read(reader, bp + 8, &state->pc) || unwind_arrive(state, bp + 16) != WALK_ON)
		return WALK_NO_FRAME_POINTER;
	state->known = UNWIND_BIT(UNWIND_BP);
	return WALK_ON;
}

/* Interrupted code without a row that has no frame at this instruction. Following x29 would leave its caller out. */
UNWIND_OUT_OF_LINE bool unwind_is_frameless(const struct unwind_state *state, struct stack_reader *reader)
{
	__u32 code = state->interrupted ? frameless_word(reader, state->pc) : 0;

	return code == CODE_RETURN || code == CODE_SIGN || code == CODE_AUTHENTICATE || code_makes_frame(code);
}

/* For a JIT's step, in code that turns out to be no JIT's. */
INLINE enum walk_end unwind_rowless(struct unwind_state *state, struct stack_reader *reader)
{
	return unwind_is_frameless(state, reader) ? unwind_frameless(state, 0, reader)
						  : unwind_by_frame_pointer(state, reader);
}

INLINE enum walk_end unwind_by_rule(struct unwind_state *state, const struct unwind_rule *rule,
				    struct stack_reader *reader)
{
	__u64 cfa;

	if (!unwind_value(state, rule->cfa_register, reader, &cfa)) {
		/* GCC's rules count from sp, though its functions keep x29 at their record. */
		if (rule->cfa_register != UNWIND_SP || rule->bp_offset != RULE_RECORD || !rule->return_offset ||
		    !unwind_knows(state, UNWIND_BP))
			return WALK_LOST_REGISTER;
		cfa = state->bp - RULE_RECORD - rule->return_offset - rule->cfa_offset;
		if (cfa < state->sp)
			return WALK_BAD_FRAME;
	}
	cfa += rule->cfa_offset;
	if (rule->flags & RULE_DEREF) {
		if (!stack_read(reader, cfa, &cfa))
			return WALK_UNREADABLE;
		cfa += rule->cfa_addend;
	}
	if (cfa < state->sp + !!rule->return_offset && !(rule->flags & RULE_SWITCHES_STACK))
		return WALK_BAD_FRAME;
	if (!rule->flags)
		unwind_note_x28(state, cfa + rule->return_offset, rule->x28_offset);
	return unwind_return(state, cfa, rule, reader);
}

/* The handler may be on a stack of its own, so the interrupted frame need not be above this one. */
INLINE enum walk_end unwind_signal(struct unwind_state *state, __u64 saved, struct stack_reader *reader)
{
	if (!unwind_knows(state, UNWIND_SP))
		return WALK_LOST_REGISTER;
	NOT_UNROLLED
	for (__u64 i = 0; i < UNWIND_REGISTER_COUNT; i++)
		if (!stack_read(reader, saved + i * 8, &state->registers[i]))
			return WALK_UNREADABLE;
	unwind_interrupt(state);
	return WALK_ON;
}

INLINE enum walk_end arch_step(struct unwind_state *state, const struct unwind_rule *rule, struct stack_reader *reader)
{
	__u64 cfa = state->sp + rule->cfa_offset;

	if (rule->kind == RULE_CLONE && state->interrupted && !state->x[0])
		return WALK_WHOLE;
	if (rule->kind == RULE_THROWING && frameless_word(reader, cfa + rule->return_offset - 8) != cfa)
		return WALK_REWRITING;
	switch (rule->kind) {
	case RULE_CLONE:
	case RULE_THROWING:
	case RULE_SP:
	case RULE_BP:
	case RULE_SENTINEL:
	case RULE_GENERAL:
		return unwind_is_sentinel(state, rule) ? WALK_WHOLE : unwind_by_rule(state, rule, reader);
	case RULE_NONE:
		return rule->flags & RULE_UNPROVEN ? WALK_UNPROVEN : unwind_rowless(state, reader);
	case RULE_ENTRY:
		return WALK_WHOLE;
	case RULE_SIGNAL:
		return unwind_signal(state, cfa, reader);
	case RULE_REWRITING:
		return WALK_REWRITING;
	case RULE_DAMAGED:
		return WALK_DAMAGED_TABLE;
	default:
		return WALK_UNSUPPORTED_RULE;
	}
}
