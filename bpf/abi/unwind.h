/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The types of a stack walk, shared by BPF and the host. The step itself is in unwind/step.h. */
#pragma once

#include "bpf/abi/runtimes.h"
#include "bpf/arch/arch.h"

#include ARCH_HEADER(registers.h)
#include ARCH_HEADER(rule.h)

#include <linux/types.h>

/* Why a walk ended. Only WALK_WHOLE means that it reached the thread's entry point. */
enum walk_end {
	WALK_ON, /* it has not ended */
	WALK_WHOLE,
	WALK_TRUNCATED,
	WALK_NOT_LOADED,
	WALK_NO_BUDGET,
	WALK_32_BIT,
	WALK_NO_MAPPING,
	/* No row, and a frame pointer of zero. That is how a chain ends, but code that keeps no frame pointer may hold
	 * a zero there at any depth, so it proves nothing. */
	WALK_CHAIN_ENDED,
	WALK_NO_FRAME_POINTER, /* no row, and the frame pointer does not point up the stack */
	WALK_UNSUPPORTED_RULE,
	WALK_DAMAGED_TABLE,
	WALK_LOST_REGISTER,
	WALK_UNREADABLE,
	WALK_BAD_FRAME, /* the caller's frame is not above this one, or its address is zero */
	WALK_OTHER_STACK, /* the caller is on another stack, which could not be reached */
	WALK_IN_JIT, /* it has come to a JIT's frame, which the host is to step out of */
	WALK_JIT_UNSURE, /* nothing proves where the caller of a JIT's frame is */
	WALK_JIT_STALE, /* the runtime freed code between the sample and the host's walk */
	WALK_SUSPENDED, /* the callers are a coroutine's, and are put away in the heap */
	WALK_REWRITING, /* an exception, a longjmp or a switch of coroutines has begun to replace the callers */
	WALK_UNPROVEN, /* no row, in a file. Such code may have no frame, and the frame pointer would skip its caller.
			*/
	WALK_END_COUNT
};

#define MAX_COPY_PIECES 6

/* Memory apart from the stack that a step may read. An unused one is empty. */
struct copy_pieces {
	struct copy_span {
		__u64 from, until;
	} each[MAX_COPY_PIECES];
};

struct unwind_row {
	__u32 start; /* a file offset */
	__u32 rule; /* an index into the table's rules */
};

/* A table's offsets are cut into stripes, so that a search begins near its row. Their width is a power of two, but the
 * last takes all the rest. */
struct unwind_stripe {
	__u32 first, count; /* the rows that hold within it */
};

static inline __u32 unwind_stripe_count(__u32 row_count)
{
	return row_count / 16 + 1;
}

static inline __u32 unwind_stripe_of(__u32 offset, __u32 shift, __u32 row_count)
{
	__u32 last = unwind_stripe_count(row_count) - 1;

	return offset >> shift < last ? offset >> shift : last;
}

/* The address whose rule applies. A return address may lie beyond the end of the function that made the call. */
static inline __u64 unwind_address(const struct unwind_state *state)
{
	return state->pc - 1 + (state->interrupted & 1);
}

/* The address to record, once the rule is known. It differs from unwind_address() for a signal trampoline and for what
 * ends a coroutine. They are "returned to" at their first byte, and would get the name of whatever lies before them. */
static inline __u64 unwind_frame_address(const struct unwind_state *state, const struct unwind_rule *rule)
{
	int is_returned_to = rule->kind == RULE_SIGNAL || unwind_is_sentinel(state, rule) ||
			     (rule->kind == RULE_ENTRY && rule->cfa_offset);

	return is_returned_to ? state->pc : unwind_address(state);
}
