/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The registers of a stack walk on arm64. */
#pragma once

#include <linux/types.h>

#define ARCH_SMALLEST_PAGE 4096
/* Linux has had the atomics that order.h needs here only since 5.18. */
#define ARCH_HAS_BASIC_TIER 0

/* Go keeps its caller's frame pointer just below its stack pointer. */
#define UNWIND_RED_ZONE 16

/* The start of the kernel's struct pt_regs. */
struct unwind_registers {
	__u64 x[31], sp, pc, pstate, orig_x0;
	__s32 call, unused;
};

/* As DWARF numbers them, which is also their order in a signal frame. */
enum unwind_register {
	UNWIND_X0,
	UNWIND_X19 = 19,
	UNWIND_X28 = 28,
	UNWIND_BP,
	UNWIND_LR,
	UNWIND_SP,
	UNWIND_PC,
	UNWIND_REGISTER_COUNT
};

#define UNWIND_BIT(reg) (1U << (reg))
#define UNWIND_ALL_KNOWN 0xffffffffU
/* Where a signal trampoline finds those registers, from its stack pointer: after the siginfo, in uc_mcontext. */
#define UNWIND_SIGNAL_REGISTERS 312

/* One frame of a walk. Plain data. In BPF it belongs in a map, since it is indexed by variables. */
struct unwind_state {
	union {
		__u64 registers[UNWIND_REGISTER_COUNT];
		struct {
			__u64 x[29], bp, lr, sp, pc;
		};
	};
	__u64 x28_slot; /* 0, or where the last frame that saved x28 did so. Only Go needs it, so it is read on demand.
			 */
	__u64 address_mask; /* pointer authentication puts a signature in the other bits of a return address */
	/* UNWIND_BIT of each register that holds this frame's value. Without that bit, sp is still a lower bound. */
	__u32 known;
	__u8 interrupted; /* pc is an interrupted address, not a return address */
	__u8 unused[3];
};

#define KEPT_REGISTERS 10

/* What the innermost frame tells a runtime's walker. */
struct leaf_registers {
	__u64 sp;
	__u64 futex; /* the address that the thread is waiting on, or 0 */
	__u64 kept[KEPT_REGISTERS]; /* those that a callee must preserve, from x19 */
};

static inline void leaf_registers_of(struct leaf_registers *leaf, const struct unwind_registers *from)
{
	enum { FUTEX = 98, COMMAND = 0x7f, WAIT = 0, WAIT_BITSET = 9 };
	__u64 command = from->x[1] & COMMAND;

	leaf->sp = from->sp;
	leaf->futex = from->call == FUTEX && (command == WAIT || command == WAIT_BITSET) ? from->orig_x0 : 0;
	__builtin_memcpy(leaf->kept, from->x + UNWIND_X19, sizeof(leaf->kept));
}

/* All of `registers` hold the values of an interrupted instruction. */
static inline void unwind_interrupt(struct unwind_state *state)
{
	state->x28_slot = 0;
	state->known = UNWIND_ALL_KNOWN;
	state->interrupted = 1;
}

/* `address_space` is the size of the process's, a power of two. */
static inline void unwind_begin(struct unwind_state *state, const struct unwind_registers *from, __u64 address_space)
{
	__builtin_memcpy(state->registers, from, sizeof(state->registers));
	state->address_mask = address_space - 1;
	unwind_interrupt(state);
}

/* For a task that a runtime has put aside, of which only these two are known. Go signs no return address. */
static inline void unwind_resume(struct unwind_state *state, __u64 pc, __u64 sp)
{
	*state = (struct unwind_state){ .sp = sp, .pc = pc, .address_mask = ~0ULL, .known = UNWIND_BIT(UNWIND_SP) };
}

static inline __u64 unwind_unsigned(const struct unwind_state *state, __u64 return_address)
{
	return return_address & state->address_mask;
}
