/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The registers of a stack walk on x86-64. */
#pragma once

#include <linux/types.h>

#define ARCH_SMALLEST_PAGE 4096
#define ARCH_HAS_BASIC_TIER 1

/* A function may keep data this far below its stack pointer. */
#define UNWIND_RED_ZONE 128

/* The layout of the kernel's struct pt_regs. */
struct unwind_registers {
	__u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, cs, flags, sp, ss;
};

/* In the order of the kernel's struct sigcontext, so that a signal frame is restored by a plain copy. */
enum unwind_register {
	UNWIND_R8,
	UNWIND_R9,
	UNWIND_R10,
	UNWIND_R11,
	UNWIND_R12,
	UNWIND_R13,
	UNWIND_R14,
	UNWIND_R15,
	UNWIND_DI,
	UNWIND_SI,
	UNWIND_BP,
	UNWIND_BX,
	UNWIND_DX,
	UNWIND_AX,
	UNWIND_CX,
	UNWIND_SP,
	UNWIND_PC,
	UNWIND_REGISTER_COUNT
};

/* r12 to r15. Nearly every function saves them and hardly any frame is based on them, so they are read on demand. */
#define UNWIND_LAZY_REGISTERS 4

#define UNWIND_BIT(reg) (1U << (reg))
#define UNWIND_ALL_KNOWN 0xffff
/* Where a signal trampoline finds those registers, from its stack pointer: ucontext_t.uc_mcontext. */
#define UNWIND_SIGNAL_REGISTERS 40

/* One frame of a walk. Plain data. In BPF it belongs in a map, since it is indexed by variables. */
struct unwind_state {
	union {
		__u64 registers[UNWIND_REGISTER_COUNT];
		struct {
			__u64 r8, r9, r10, r11, r12, r13, r14, r15, di, si, bp, bx, dx, ax, cx, sp, pc;
		};
	};
	__u64 saved[UNWIND_LAZY_REGISTERS]; /* 0, or the last frame that saved it: its CFA << 16 | its rule's `saves` */
	__u32 known; /* UNWIND_BIT of each register that holds this frame's value */
	__u8 interrupted; /* pc is an interrupted address, not a return address */
	__u8 unused[3];
};

#define KEPT_REGISTERS 6

/* What the innermost frame tells a runtime's walker. */
struct leaf_registers {
	__u64 sp;
	__u64 futex; /* the address that the thread is waiting on, or 0 */
	__u64 kept[KEPT_REGISTERS]; /* those that a callee must preserve */
};

static inline void leaf_registers_of(struct leaf_registers *leaf, const struct unwind_registers *from)
{
	enum { FUTEX = 202, COMMAND = 0x7f, WAIT = 0, WAIT_BITSET = 9 };
	__u64 command = from->si & COMMAND;

	*leaf = (struct leaf_registers){ from->sp,
					 0,
					 { from->bx, from->bp, from->r12, from->r13, from->r14, from->r15 } };
	if (from->orig_ax == FUTEX && (command == WAIT || command == WAIT_BITSET))
		leaf->futex = from->di;
}

/* All of `registers` hold the values of an interrupted instruction. */
static inline void unwind_interrupt(struct unwind_state *state)
{
	__builtin_memset(state->saved, 0, sizeof(state->saved));
	state->known = UNWIND_ALL_KNOWN;
	state->interrupted = 1;
}

/* For a task that a runtime has put aside, of which only these two are known. */
static inline void unwind_resume(struct unwind_state *state, __u64 pc, __u64 sp)
{
	*state = (struct unwind_state){ .sp = sp, .pc = pc, .known = UNWIND_BIT(UNWIND_SP) };
}

static inline void unwind_begin(struct unwind_state *state, const struct unwind_registers *from)
{
	state->r8 = from->r8;
	state->r9 = from->r9;
	state->r10 = from->r10;
	state->r11 = from->r11;
	state->r12 = from->r12;
	state->r13 = from->r13;
	state->r14 = from->r14;
	state->r15 = from->r15;
	state->di = from->di;
	state->si = from->si;
	state->bp = from->bp;
	state->bx = from->bx;
	state->dx = from->dx;
	state->ax = from->ax;
	state->cx = from->cx;
	state->sp = from->sp;
	state->pc = from->ip;
	unwind_interrupt(state);
}

/* Return addresses carry no signature. */
static inline __u64 unwind_unsigned(const struct unwind_state *state, __u64 return_address)
{
	return return_address;
}
