/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Go's switches of stack on x86-64. For RULE_GO_SYSTEMSTACK and RULE_GO_MORESTACK, cfa_offset is that of m.curg. For
 * RULE_GO_CGOCALL, the depth and the goroutine are at sp + cfa_offset, and cfa_addend is added to that place. */
#pragma once

/* Before Go 1.21, systemstack has no frame, and only g.m.curg.sched tells where it came from. Go code keeps g in r14,
 * which no step changes. Assembly may not, so the goroutine counts only if it was left with our frame pointer. */
INLINE bool go_find_systemstack(const struct unwind_state *state, __s32 curg_offset, struct stack_reader *reader,
				__u64 *sp)
{
	__u64 at;

	return stack_read(reader, state->r14 + GO_G_M, &at) && stack_read(reader, at + curg_offset, &at) &&
	       stack_read(reader, at + GO_G_SAVED_SP, sp) && stack_read(reader, at + GO_G_SAVED_BP, &at) &&
	       at == state->bp;
}

/* morestack leaves the goroutine for the thread's own stack, exactly where m.g0 says that this starts. If it was called
 * to yield, the thread goes on to drop the goroutine, and the rest is the scheduler's time. */
UNWIND_OUT_OF_LINE enum walk_end go_leave_morestack(struct unwind_state *state, __s32 curg_offset,
						    struct stack_reader *reader)
{
	__u64 at;

	if (state->r14 == GO_SCHEDULING)
		return WALK_WHOLE;
	at = frameless_word(reader, state->r14 + GO_G_M);
	if (!at || frameless_word(reader, frameless_word(reader, at) + GO_G_SAVED_SP) != state->sp)
		return WALK_OTHER_STACK;
	at = frameless_word(reader, at + curg_offset);
	if (!at)
		return WALK_WHOLE;
	state->pc = frameless_word(reader, at + GO_G_SAVED_PC);
	state->known = UNWIND_BIT(UNWIND_SP);
	return unwind_arrive(state, frameless_word(reader, at + GO_G_SAVED_SP));
}

INLINE enum walk_end go_step(struct unwind_state *state, const struct unwind_rule *rule, struct stack_reader *reader)
{
	__u64 sp;

	if (rule->kind == RULE_GO_MORESTACK)
		return go_leave_morestack(state, rule->cfa_offset, reader);
	if (rule->kind == RULE_GO_SCHEDULE) {
		state->r14 = GO_SCHEDULING;
		sp = state->sp + rule->cfa_offset;
	} else if (rule->kind == RULE_GO_SYSTEMSTACK && go_find_systemstack(state, rule->cfa_offset, reader, &sp)) {
		sp += 8;
	} else if (rule->kind == RULE_GO_CGOCALL &&
		   go_find_cgocall(state->sp + rule->cfa_offset, state->sp + rule->cfa_offset + 8, reader, &sp)) {
		sp += rule->cfa_addend;
		unwind_get(state, UNWIND_R14, reader); /* C may have put g aside */
	} else {
		return WALK_OTHER_STACK;
	}
	return unwind_return(state, sp, rule->bp_offset, rule->bx_offset, reader);
}

/* It is the word below the thread's control block. */
INLINE __u64 go_thread_g(const struct unwind_state *state, __u64 thread_pointer, struct stack_reader *reader)
{
	return frameless_word(reader, thread_pointer - 8);
}
