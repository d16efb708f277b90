/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step from a frame to its caller, for BPF and for the host.
 *
 * The includer first defines `struct stack_reader` and
 *	static bool stack_read(struct stack_reader *, __u64 address, __u64 *value);
 * Rules come from untrusted files and the stack from an untrusted process, so addresses are arbitrary, unaligned ones
 * included. The caller bounds the number of steps. */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

#define UNWIND_INLINE static inline __attribute__((always_inline))

/* Offsets in the Go runtime's struct g, of which releases after 1.20 need only the first. */
#define GO_G_STACK_HIGH 8
#define GO_G_M 48
#define GO_G_SAVED_SP 56
#define GO_G_SAVED_BP 104

UNWIND_INLINE bool unwind_get(const struct unwind_state *state, __u8 reg, __u64 *value)
{
	reg &= 15;
	*value = state->registers[reg];
	return state->known & UNWIND_BIT(reg);
}

/* A register that cannot be restored ends the walk only if a later frame needs it. */
UNWIND_INLINE void unwind_restore(struct unwind_state *state, enum unwind_register reg, __u64 base, __s16 offset,
				  struct stack_reader *reader)
{
	if (offset != RULE_LOST && stack_read(reader, base + offset, &state->registers[reg]))
		state->known |= UNWIND_BIT(reg);
	else
		state->known &= ~UNWIND_BIT(reg);
}

#include "bpf/arch/x86_64/frameless.h"

/* Moves to the caller, whose pc is already in place. */
UNWIND_INLINE enum walk_end unwind_arrive(struct unwind_state *state, __u64 cfa)
{
	state->sp = cfa;
	state->interrupted = 0;
	state->known &= UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_BP) | UNWIND_BIT(UNWIND_BX);
	return state->pc ? WALK_ON : WALK_BAD_FRAME;
}

/* In an epilogue, rules still name the slots of registers that were popped. Those lie in the red zone, intact. */
UNWIND_INLINE enum walk_end unwind_return(struct unwind_state *state, __u64 cfa, __s16 bp_offset, __s16 bx_offset,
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

UNWIND_INLINE enum walk_end unwind_by_frame_pointer(struct unwind_state *state, struct stack_reader *reader)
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

UNWIND_INLINE enum walk_end unwind_find_cfa(const struct unwind_state *state, const struct unwind_rule *rule,
					    struct stack_reader *reader, __u64 *cfa)
{
	__u64 index;

	if (!unwind_get(state, rule->cfa_register, cfa))
		return WALK_LOST_REGISTER;
	*cfa += rule->cfa_offset;
	if (rule->flags & RULE_INDEXED) {
		if (!unwind_get(state, rule->operand, &index))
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

UNWIND_INLINE enum walk_end unwind_general(struct unwind_state *state, const struct unwind_rule *rule,
					   struct stack_reader *reader)
{
	__u64 cfa, bp = state->bp;
	enum walk_end end = unwind_find_cfa(state, rule, reader, &cfa);

	if (end != WALK_ON)
		return end;
	if (cfa < state->sp && !(rule->flags & RULE_SWITCHES_STACK))
		return WALK_BAD_FRAME;
	if (rule->flags & RULE_RETURN_IN_REGISTER) {
		if (!unwind_get(state, rule->operand, &state->pc))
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
	end = unwind_arrive(state, cfa);
	state->interrupted = !!(rule->flags & RULE_RESUMES);
	return end;
}

/* The handler may be on a stack of its own, so the interrupted frame need not be above this one. */
UNWIND_INLINE enum walk_end unwind_signal(struct unwind_state *state, __u64 saved, struct stack_reader *reader)
{
#ifdef __bpf__
#pragma nounroll
#endif
	for (__u64 i = 0; i < UNWIND_REGISTER_COUNT; i++)
		if (!stack_read(reader, saved + i * 8, &state->registers[i]))
			return WALK_UNREADABLE;
	state->known = UNWIND_ALL_KNOWN;
	state->interrupted = 1;
	return WALK_ON;
}

/* Before Go 1.21, systemstack has no frame, and only g.m.curg.sched tells where it came from. Go code keeps g in r14,
 * which no step changes. Assembly may not, so the goroutine counts only if it was left with our frame pointer. */
UNWIND_INLINE bool unwind_go_systemstack(const struct unwind_state *state, __s32 curg_offset,
					 struct stack_reader *reader, __u64 *sp)
{
	__u64 at;

	return stack_read(reader, state->r14 + GO_G_M, &at) && stack_read(reader, at + curg_offset, &at) &&
	       stack_read(reader, at + GO_G_SAVED_SP, sp) && stack_read(reader, at + GO_G_SAVED_BP, &at) &&
	       at == state->bp;
}

/* asmcgocall saves its depth in the goroutine's stack, which may move, or with no goroutine its plain stack pointer. */
UNWIND_INLINE bool unwind_go_cgocall(__u64 saved, struct stack_reader *reader, __u64 *sp)
{
	__u64 at;

	if (!stack_read(reader, saved, sp) || !stack_read(reader, saved + 8, &at))
		return false;
	if (!at)
		return true;
	if (!stack_read(reader, at + GO_G_STACK_HIGH, &at))
		return false;
	*sp = at - *sp;
	return true;
}

/* Nearly every frame has one of these two rules. */
UNWIND_INLINE bool unwind_is_plain(const struct unwind_rule *rule)
{
	return rule->kind == RULE_SP || rule->kind == RULE_BP;
}

UNWIND_INLINE enum walk_end unwind_plain_step(struct unwind_state *state, const struct unwind_rule *rule,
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
	return unwind_return(state, cfa, rule->bp_offset, rule->bx_offset, reader);
}

/* Moves `state` to the caller and returns WALK_ON, or says why not. After any other result, `state` means nothing. */
UNWIND_INLINE enum walk_end unwind_step(struct unwind_state *state, const struct unwind_rule *rule,
					struct stack_reader *reader)
{
	__u64 cfa = state->sp + rule->cfa_offset, sp;

	switch (rule->kind) {
	case RULE_SP:
	case RULE_BP:
		return unwind_plain_step(state, rule, reader);
	case RULE_NONE:
		cfa = state->sp + frameless_size(state, reader);
		if (cfa == state->sp)
			return unwind_by_frame_pointer(state, reader);
		break;
	case RULE_GENERAL:
		return unwind_general(state, rule, reader);
	case RULE_ENTRY:
		return WALK_WHOLE;
	case RULE_SIGNAL:
		return unwind_signal(state, cfa, reader);
	case RULE_PLT:
		cfa += (state->pc & 15) >= rule->operand ? 8 : 0;
		break;
	case RULE_CLONE:
		if (state->interrupted && !state->ax)
			return WALK_WHOLE;
		break;
	case RULE_GO_SYSTEMSTACK:
		if (!unwind_go_systemstack(state, rule->cfa_offset, reader, &sp))
			return WALK_OTHER_STACK;
		cfa = sp + 8;
		break;
	case RULE_GO_CGOCALL:
		if (!unwind_go_cgocall(cfa, reader, &sp))
			return WALK_OTHER_STACK;
		cfa = sp + rule->cfa_addend;
		break;
	case RULE_DAMAGED:
		return WALK_DAMAGED_TABLE;
	default:
		return WALK_UNSUPPORTED_RULE;
	}
	return unwind_return(state, cfa, rule->bp_offset, rule->bx_offset, reader);
}
