/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Steps from a thread's own stack back to its goroutine's. */
#pragma once

/* Offsets in the Go runtime's struct g. Only releases up to 1.20 need the last, which has moved since. */
#define GO_G_STACK_LOW 0
#define GO_G_STACK_HIGH 8
#define GO_G_M 48
#define GO_G_SAVED_SP 56
#define GO_G_SAVED_PC 64
#define GO_G_SAVED_BP 104
/* In place of g, once a walk has come through the scheduler. */
#define GO_SCHEDULING 1

/* asmcgocall saves its depth in the goroutine's stack, which may move, or with no goroutine its plain stack pointer. */
INLINE bool go_find_cgocall(__u64 depth_at, __u64 g_at, struct stack_reader *reader, __u64 *sp)
{
	__u64 at;

	if (!stack_read(reader, depth_at, sp) || !stack_read(reader, g_at, &at))
		return false;
	if (!at)
		return true;
	if (!stack_read(reader, at + GO_G_STACK_HIGH, &at))
		return false;
	*sp = at - *sp;
	return true;
}

#include ARCH_HEADER(go.h)

/* Where m.curg has been in any release. Of the fields here, only it and the one after it point to a g. */
#define GO_M_FIRST_CURG 160
#define GO_M_LAST_CURG 208
/* Of a stack, this much is copied in any case: from the stack pointer if the thread is on it, or else from the top. */
#define GO_USUAL_COPY (60ULL << 10)
#define GO_LONGEST_COPY (768ULL << 10)

/* The fields of a g that steps read, and what the copy lacks of its stack. */
UNWIND_OUT_OF_LINE void go_list_goroutine(struct copy_span *pieces, __u64 g, __u64 sp, struct stack_reader *reader)
{
	__u64 low = frameless_word(reader, g + GO_G_STACK_LOW), high = frameless_word(reader, g + GO_G_STACK_HIGH);

	pieces[0] = (struct copy_span){ g, g + GO_G_SAVED_BP + 8 };
	if (sp >= low && sp < high) {
		low = (sp + GO_USUAL_COPY) & -8ULL;
	} else if (high - low > GO_USUAL_COPY) {
		sp = frameless_word(reader, g + GO_G_SAVED_SP) - UNWIND_RED_ZONE;
		low = sp >= low && sp < high - GO_USUAL_COPY ? sp : high - GO_USUAL_COPY;
	}
	pieces[1] = (struct copy_span){ low, high > low + GO_LONGEST_COPY ? low + GO_LONGEST_COPY : high };
}

/* A thread leaves its goroutine's stack for C, the scheduler, the vDSO and signals. No table is loaded yet, so a Go
 * thread is known by its pointers alone: its g has an m, whose g0 points back. */
INLINE void go_list_pieces(struct copy_pieces *pieces, const struct unwind_state *state, __u64 thread_pointer,
			   struct stack_reader *reader)
{
	__u64 g = go_thread_g(state, thread_pointer, reader);
	__u64 m = g ? frameless_word(reader, g + GO_G_M) : 0;
	__u64 g0 = m ? frameless_word(reader, m) : 0;

	if (!g0 || frameless_word(reader, g0 + GO_G_M) != m)
		return;
	pieces->each[0] = (struct copy_span){ m, m + GO_M_LAST_CURG + 8 };
	pieces->each[1] = (struct copy_span){ g, g + GO_G_M + 8 };
	__u64 current = 0;
	for (__u64 at = GO_M_FIRST_CURG; !current && at <= GO_M_LAST_CURG; at += 8) {
		current = frameless_word(reader, m + at);
		current = frameless_word(reader, current + GO_G_M) == m ? current : 0;
	}
	if (current)
		go_list_goroutine(&pieces->each[2], current, state->sp, reader);
	if (g != current)
		go_list_goroutine(&pieces->each[4], g0, state->sp, reader);
}
