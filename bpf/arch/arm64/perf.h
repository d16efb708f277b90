/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A walk over a stack that perf copied on arm64. Only the host uses this. */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

#define PERF_MACHINE "aarch64"

/* `values` and `mask` are by perf's numbers, which are ours. False if the stack pointer or the pc is missing.
 * The recording does not say how wide addresses were. A process gets more than 48 bits only by asking. */
static inline bool perf_begin_walk(struct unwind_state *state, const __u64 values[64], __u64 mask)
{
	__builtin_memcpy(state->registers, values, sizeof(state->registers));
	state->address_mask = (1ULL << 48) - 1;
	unwind_interrupt(state);
	state->known &= (__u32)mask;
	return mask >> UNWIND_SP & mask >> UNWIND_PC & 1;
}

/* Rules here forget a slot as soon as it is popped, so there is nothing to mend. */
static inline void perf_keep_popped(const struct unwind_state *state, struct unwind_rule *rule)
{
}
