/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step from a frame to its caller on x86-64, where the return address lies just below the CFA.
 * unwind/step.h says what it needs. */
#pragma once

#include "bpf/abi/unwind.h"

#include "bpf/arch/x86_64/frameless.h"

UNWIND_OUT_OF_LINE bool unwind_get(struct unwind_state *state, __u64 reg, struct stack_reader *reader)
{
	__u64 lazy = reg - UNWIND_R12, saved = lazy < UNWIND_LAZY_REGISTERS ? state->saved[lazy] : 0;

	if (!(state->known & UNWIND_BIT(reg)))
		return false;
	if (!saved)
		return true;
	__u64 words = saved >> 4 * lazy & 15;
	return words != SAVE_LOST && stack_read(reader, (saved >> 16) - 8 - 8 * words, &state->registers[reg]);
}

/* Leaves the register's value in `value`. */
INLINE bool unwind_value(struct unwind_state *state, __u8 number, struct stack_reader *reader, __u64 *value)
{
	__u64 reg = number;

	OPAQUE(reg);
	reg &= 15;
	if (!unwind_get(state, reg, reader))
		return false;
	*value = state->registers[reg];
	return true;
}

/* It has no branches, since which registers a function saves is past predicting. */
INLINE void unwind_note_saves(struct unwind_state *state, __u64 cfa, __u64 saves)
{
	UNROLLED
	for (int i = 0; i < UNWIND_LAZY_REGISTERS; i++)
		state->saved[i] += ((cfa << 16 | saves) - state->saved[i]) * unwind_bit(saves & 15 << 4 * i);
}

/* A register that cannot be restored ends the walk only if a later frame needs it. */
INLINE void unwind_restore(struct unwind_state *state, enum unwind_register reg, __u64 base, __s16 offset,
			   struct stack_reader *reader)
{
	if (offset != RULE_LOST && stack_read(reader, base + offset, &state->registers[reg]))
		state->known |= UNWIND_BIT(reg);
	else
		state->known &= reg == UNWIND_BP ? ~UNWIND_BIT(reg) : UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_BP);
}

/* Ruby's fibers, and others, begin with a return address of zero and a frame pointer of zero. Zeros are common on any
 * stack, so they count only at what can be the top of one. */
INLINE bool unwind_is_at_top(const struct unwind_state *state)
{
	return !state->bp && state->known & UNWIND_BIT(UNWIND_BP) && -state->sp % ARCH_SMALLEST_PAGE <= 16;
}

/* Moves to the caller, whose pc is already in place. */
INLINE enum walk_end unwind_arrive(struct unwind_state *state, __u64 cfa)
{
	state->sp = cfa;
	state->interrupted = 0;
	if (state->pc)
		return WALK_ON;
	return unwind_is_at_top(state) ? WALK_WHOLE : WALK_BAD_FRAME;
}

/* In an epilogue, rules still name the slots of registers that were popped. Those lie in the red zone, intact. */
INLINE enum walk_end unwind_return(struct unwind_state *state, __u64 cfa, __s16 bp_offset, __s16 bx_offset,
				   struct stack_reader *reader)
{
	if (bx_offset != RULE_UNCHANGED)
		unwind_restore(state, UNWIND_BX, cfa, bx_offset, reader);
	if (bp_offset != RULE_UNCHANGED)
		unwind_restore(state, UNWIND_BP, cfa, bp_offset, reader);
	if (!stack_read(reader, cfa - 8, &state->pc))
		return WALK_UNREADABLE;
	return unwind_arrive(state, cfa);
}

/* Out of a function that has saved no register. `size` includes the return address. */
INLINE enum walk_end unwind_frameless(struct unwind_state *state, __u64 size, struct stack_reader *reader)
{
	return unwind_return(state, state->sp + size, RULE_UNCHANGED, RULE_UNCHANGED, reader);
}

INLINE enum walk_end unwind_by_frame_pointer(struct unwind_state *state, struct stack_reader *reader)
{
	__u64 bp = state->bp;

	if (!(state->known & UNWIND_BIT(UNWIND_BP)))
		return WALK_NO_FRAME_POINTER;
	if (!bp)
		return WALK_CHAIN_ENDED;
	if (bp < state->sp || bp % 8 || unwind_return(state, bp + 16, -16, RULE_LOST, reader) != WALK_ON)
		return WALK_NO_FRAME_POINTER;
	return WALK_ON;
}

/* For a JIT's step, in code that turns out to be no JIT's. */
INLINE enum walk_end unwind_rowless(struct unwind_state *state, struct stack_reader *reader)
{
	__u64 size = frameless_size(state, reader);

	return size ? unwind_frameless(state, size, reader) : unwind_by_frame_pointer(state, reader);
}

INLINE enum walk_end unwind_find_cfa(struct unwind_state *state, const struct unwind_rule *rule,
				     struct stack_reader *reader, __u64 *cfa)
{
	__u64 index;

	if (!unwind_value(state, rule->cfa_register, reader, cfa))
		return WALK_LOST_REGISTER;
	*cfa += rule->cfa_offset;
	if (rule->flags & RULE_INDEXED) {
		if (!unwind_value(state, rule->operand, reader, &index))
			return WALK_LOST_REGISTER;
		*cfa += index * 8;
	}
	if (rule->flags & RULE_DEREF) {
		if (!stack_read(reader, *cfa, cfa))
			return WALK_UNREADABLE;
		*cfa += rule->cfa_addend;
	}
	return WALK_ON;
}

INLINE enum walk_end unwind_general(struct unwind_state *state, const struct unwind_rule *rule,
				    struct stack_reader *reader)
{
	__u64 cfa, bp = state->bp;
	enum walk_end end = unwind_find_cfa(state, rule, reader, &cfa);

	if (end != WALK_ON)
		return end;
	if (cfa < state->sp && !(rule->flags & RULE_SWITCHES_STACK))
		return WALK_BAD_FRAME;
	if (rule->flags & RULE_RETURN_IN_REGISTER) {
		if (!unwind_value(state, rule->operand, reader, &state->pc))
			return WALK_LOST_REGISTER;
	} else if (cfa == state->sp) {
		return WALK_BAD_FRAME;
	} else if (!stack_read(reader, cfa - 8, &state->pc)) {
		return rule->flags & RULE_SWITCHES_STACK ? WALK_OTHER_STACK : WALK_UNREADABLE;
	}

	/* GCC leaves rules that count from bp in force after it has popped bp. By then all is restored. */
	__u8 from_bp = rule->flags & (RULE_BP_FROM_BP | RULE_BX_FROM_BP);

	if (!from_bp || (bp >= state->sp && bp < cfa)) {
		if (rule->bx_offset != RULE_UNCHANGED || from_bp & RULE_BX_FROM_BP)
			unwind_restore(state, UNWIND_BX, from_bp & RULE_BX_FROM_BP ? bp : cfa, rule->bx_offset, reader);
		if (rule->bp_offset != RULE_UNCHANGED || from_bp & RULE_BP_FROM_BP)
			unwind_restore(state, UNWIND_BP, from_bp & RULE_BP_FROM_BP ? bp : cfa, rule->bp_offset, reader);
	}
	unwind_note_saves(state, cfa, rule->saves);
	end = unwind_arrive(state, cfa);
	state->interrupted = !!(rule->flags & RULE_RESUMES);
	return end;
}

/* The handler may be on a stack of its own, so the interrupted frame need not be above this one. */
INLINE enum walk_end unwind_signal(struct unwind_state *state, __u64 saved, struct stack_reader *reader)
{
	NOT_UNROLLED
	for (__u64 i = 0; i < UNWIND_REGISTER_COUNT; i++)
		if (!stack_read(reader, saved + i * 8, &state->registers[i]))
			return WALK_UNREADABLE;
	unwind_interrupt(state);
	return WALK_ON;
}

/* libgcc's struct _Unwind_Context still tells where the unwinder was called from, if its CFA is the right one. */
UNWIND_OUT_OF_LINE enum walk_end unwind_throwing(struct unwind_state *state, __s32 offset, struct stack_reader *reader)
{
	__u64 cfa = state->bp + 16;

	if (!(state->known & UNWIND_BIT(UNWIND_BP)) || cfa <= state->sp ||
	    frameless_word(reader, state->bp + offset - 8) != cfa)
		return WALK_REWRITING;
	state->pc = frameless_word(reader, state->bp + offset);
	state->known = UNWIND_BIT(UNWIND_SP);
	return unwind_arrive(state, cfa);
}

/* Nearly every frame has RULE_SP or RULE_BP. */
INLINE enum walk_end unwind_plain_step(struct unwind_state *state, const struct unwind_rule *rule,
				       struct stack_reader *reader)
{
	__u64 cfa = state->sp + rule->cfa_offset;

	if (rule->kind == RULE_BP) {
		if (!(state->known & UNWIND_BIT(UNWIND_BP)))
			return WALK_LOST_REGISTER;
		cfa = state->bp + rule->cfa_offset;
		if (cfa <= state->sp)
			return WALK_BAD_FRAME;
	}
	unwind_note_saves(state, cfa, rule->saves);
	return unwind_return(state, cfa, rule->bp_offset, rule->bx_offset, reader);
}

INLINE enum walk_end arch_step(struct unwind_state *state, const struct unwind_rule *rule, struct stack_reader *reader)
{
	__u64 cfa = state->sp + rule->cfa_offset;

	switch (rule->kind) {
	case RULE_SP:
	case RULE_BP:
		return unwind_plain_step(state, rule, reader);
	case RULE_NONE:
		cfa = state->sp + frameless_size(state, reader);
		if (cfa == state->sp)
			return rule->flags & RULE_UNPROVEN ? WALK_UNPROVEN : unwind_by_frame_pointer(state, reader);
		break;
	case RULE_SENTINEL:
	case RULE_GENERAL:
		return unwind_is_sentinel(state, rule) ? WALK_WHOLE : unwind_general(state, rule, reader);
	case RULE_ENTRY:
		if (!state->interrupted || !rule->cfa_offset)
			return WALK_WHOLE;
		break;
	case RULE_SIGNAL:
		return unwind_signal(state, cfa, reader);
	case RULE_PLT:
		cfa += (state->pc & 15) >= rule->operand ? 8 : 0;
		break;
	case RULE_CLONE:
		if (state->interrupted && !state->ax)
			return WALK_WHOLE;
		break;
	case RULE_THROWING:
		return unwind_throwing(state, rule->cfa_offset, reader);
	case RULE_REWRITING:
		return WALK_REWRITING;
	case RULE_DAMAGED:
		return WALK_DAMAGED_TABLE;
	default:
		return WALK_UNSUPPORTED_RULE;
	}
	return unwind_return(state, cfa, rule->bp_offset, rule->bx_offset, reader);
}
