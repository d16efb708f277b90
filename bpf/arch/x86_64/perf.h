/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A walk over a stack that perf copied on x86-64. Only the host uses this. */
#pragma once

#include "bpf/abi/unwind.h"

#include <stdbool.h>

#define PERF_MACHINE "x86_64"

/* `values` and `mask` are by perf's numbers. False if the stack pointer or the pc is missing. */
static inline bool perf_begin_walk(struct unwind_state *state, const __u64 values[64], __u64 mask)
{
	static const __u8 numbers[UNWIND_REGISTER_COUNT] = {
		[UNWIND_AX] = 0,   [UNWIND_BX] = 1,   [UNWIND_CX] = 2,	 [UNWIND_DX] = 3,   [UNWIND_SI] = 4,
		[UNWIND_DI] = 5,   [UNWIND_BP] = 6,   [UNWIND_SP] = 7,	 [UNWIND_PC] = 8,   [UNWIND_R8] = 16,
		[UNWIND_R9] = 17,  [UNWIND_R10] = 18, [UNWIND_R11] = 19, [UNWIND_R12] = 20, [UNWIND_R13] = 21,
		[UNWIND_R14] = 22, [UNWIND_R15] = 23,
	};

	unwind_interrupt(state);
	for (int reg = 0; reg < UNWIND_REGISTER_COUNT; reg++) {
		state->registers[reg] = values[numbers[reg]];
		state->known &= mask >> numbers[reg] & 1 ? ~0U : ~UNWIND_BIT(reg);
	}
	return mask >> numbers[UNWIND_SP] & mask >> numbers[UNWIND_PC] & 1;
}

/* In an epilogue, the rule still names the slots of registers that were popped. perf's copy starts at the stack pointer
 * and lacks those, but the registers hold the same values. */
static inline void perf_keep_popped(const struct unwind_state *state, struct unwind_rule *rule)
{
	__s64 size = (__s64)((rule->kind == RULE_BP ? state->bp - state->sp : 0) + (__u64)rule->cfa_offset);

	if ((rule->kind != RULE_SP && rule->kind != RULE_BP) || size < 0)
		return;
	if (-rule->bp_offset > size)
		rule->bp_offset = RULE_UNCHANGED;
	if (-rule->bx_offset > size)
		rule->bx_offset = RULE_UNCHANGED;
	for (int i = 0; i < UNWIND_LAZY_REGISTERS; i++) {
		int words = rule->saves >> 4 * i & 15;

		if (words != SAVE_LOST && 8 + 8 * words > size)
			rule->saves &= ~(15 << 4 * i);
	}
}
