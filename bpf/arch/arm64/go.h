/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Go's switches of stack on arm64. Go code keeps g in x28, which C may put aside. So it counts only if it leads back
 * to our stack pointer. A rule's cfa_addend is the offset of m.curg. */
#pragma once

/* How much is pushed on the thread's own stack before a call. */
#define GO_MOST_PUSHED 16

/* Leaves the thread's goroutine, or 0, in state->pc. False unless the frame is where the runtime enters the thread's
 * own stack, or still where the goroutine was left. */
UNWIND_OUT_OF_LINE bool go_find_goroutine(struct unwind_state *state, __s16 curg_offset, struct stack_reader *reader)
{
	__u64 m = frameless_word(reader, state->x[UNWIND_X28] + GO_G_M);

	if (!m || !curg_offset || !stack_read(reader, m + curg_offset, &state->pc))
		return false;
	return frameless_word(reader, frameless_word(reader, m) + GO_G_SAVED_SP) - state->sp <= GO_MOST_PUSHED ||
	       frameless_word(reader, state->pc + GO_G_SAVED_SP) == state->sp;
}

/* The function that outgrew its stack has no frame yet, and passes its return address in x3. If morestack was called
 * to yield, the thread goes on to drop the goroutine, and the rest is the scheduler's time. */
INLINE enum walk_end go_leave_morestack(struct unwind_state *state, const struct unwind_rule *rule,
					struct stack_reader *reader)
{
	__u64 sp = state->sp;

	if (!rule->cfa_offset) {
		state->pc = state->lr;
		state->lr = state->x[3];
	} else {
		if (state->x[UNWIND_X28] == GO_SCHEDULING)
			return WALK_WHOLE;
		if (!go_find_goroutine(state, rule->cfa_addend, reader))
			return WALK_OTHER_STACK;
		if (!state->pc)
			return WALK_WHOLE;
		sp = frameless_word(reader, state->pc + GO_G_SAVED_SP);
		state->lr = frameless_word(reader, state->pc + rule->cfa_offset);
		state->pc = frameless_word(reader, state->pc + GO_G_SAVED_PC);
	}
	state->known = 0;
	enum walk_end end = unwind_arrive(state, sp);

	state->known |= UNWIND_BIT(UNWIND_LR);
	return end;
}

/* The signal handler has pushed the interrupted code's x30, and put its pc there. The last instruction jumps to x27. */
INLINE enum walk_end go_leave_preemption(struct unwind_state *state, const struct unwind_rule *rule,
					 struct stack_reader *reader)
{
	state->pc = rule->cfa_offset < 0 ? state->x[27] : state->lr;
	if (rule->cfa_offset > 0 && !stack_read(reader, state->sp, &state->pc))
		return WALK_UNREADABLE;
	state->sp += rule->cfa_offset;
	if (rule->cfa_offset >= 0 && !stack_read(reader, state->sp, &state->lr))
		return WALK_UNREADABLE;
	state->sp += 16;
	state->known = UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_LR);
	state->interrupted = 1;
	return WALK_ON;
}

INLINE enum walk_end go_step(struct unwind_state *state, const struct unwind_rule *rule, struct stack_reader *reader)
{
	__u64 sp = state->sp;

	if (state->x28_slot)
		state->x[UNWIND_X28] = frameless_word(reader, state->x28_slot);
	state->x28_slot = 0;
	if (rule->kind == RULE_GO_MORESTACK)
		return go_leave_morestack(state, rule, reader);
	if (rule->kind == RULE_GO_PREEMPTION)
		return go_leave_preemption(state, rule, reader);
	if (rule->kind == RULE_GO_SCHEDULE) {
		state->x[UNWIND_X28] = GO_SCHEDULING;
	} else if (rule->kind == RULE_GO_SYSTEMSTACK && go_find_goroutine(state, rule->cfa_addend, reader)) {
		sp = frameless_word(reader, state->pc + GO_G_SAVED_SP);
	} else if (rule->kind == RULE_GO_CGOCALL && go_find_cgocall(sp + 8, sp, reader, &sp)) {
		state->x[UNWIND_X28] = frameless_word(reader, state->sp) ?: state->x[UNWIND_X28];
	} else {
		return WALK_OTHER_STACK;
	}
	return unwind_return(state, sp + rule->cfa_offset, rule, reader);
}

/* While a thread runs C, its g is the program's first thread-local variable, unless the C has any. */
INLINE __u64 go_thread_g(const struct unwind_state *state, __u64 thread_pointer, struct stack_reader *reader)
{
	__u64 g = state->x[UNWIND_X28], m = frameless_word(reader, g + GO_G_M);

	if (m && frameless_word(reader, frameless_word(reader, m) + GO_G_M) == m)
		return g;
	return frameless_word(reader, thread_pointer + 16);
}
