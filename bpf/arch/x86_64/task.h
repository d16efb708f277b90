/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What sampling needs to know about x86-64, beyond the walk itself. */
#pragma once

#include "bpf/abi/unwind.h"
#include "bpf/core/maps.h"

/* The context of a perf_event program: struct bpf_perf_event_data. */
struct event_context {
	struct unwind_registers registers;
	__u64 period;
};

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));

struct task_struct___x86_64 {
	struct thread_struct thread;
} __attribute__((preserve_access_index));

#define SEGMENT_USER_32 0x23
#define SEGMENT_USER_64 0x33
#define SYSTEM_CALL_MREMAP 25
#define SYSTEM_CALL_CLONE 56
#define SYSTEM_CALL_EXECVE 59
#define SYSTEM_CALL_BPF 321
#define LONGEST_INSTRUCTION 15
#define BREAKPOINT_BYTE 0xcc

INLINE bool registers_are_users(const struct unwind_registers *registers)
{
	return registers->cs & 3;
}

INLINE __u64 registers_pc(const struct unwind_registers *registers)
{
	return registers->ip;
}

INLINE __u64 registers_sp(const struct unwind_registers *registers)
{
	return registers->sp;
}

INLINE bool registers_are_32_bit(const struct unwind_registers *registers)
{
	return (__u16)registers->cs == SEGMENT_USER_32;
}

/* Where in its kernel stack the current task, which is in the bpf system call, has its registers, or 0. They are at
 * the top, or 16 bytes below it, of a stack of 16 KiB, or of 32 under KASAN. */
INLINE __u64 find_saved_registers(__u64 stack)
{
	struct unwind_registers registers;

	for (int i = 0; i < 4; i++) {
		__u64 offset = (16384 << i / 2) - sizeof(registers) - i % 2 * 16;

		bpf_probe_read_kernel(&registers, sizeof(registers), (void *)stack + offset);
		if ((__u16)registers.cs == SEGMENT_USER_64 && registers.orig_ax == SYSTEM_CALL_BPF)
			return offset;
	}
	return 0;
}

INLINE void begin_walk(struct unwind_state *state, const struct unwind_registers *registers, struct mm_struct *mm)
{
	unwind_begin(state, registers);
}

INLINE int task_system_call(struct task_struct *task)
{
	return ((const struct unwind_registers *)task_registers(task))->orig_ax;
}

/* The thread's control block, which a thread library puts just above its stack. */
INLINE __u64 thread_pointer(struct task_struct *task)
{
	return FIELD((struct task_struct___x86_64 *)task, thread.fsbase);
}

/* While the kernel handles a uprobe, the saved pc is past the breakpoint, or in the page where the displaced
 * instruction is stepped. This puts it where the tables expect it. Breakpoint bytes
 * also pad the space before aligned functions. `is_exact` says that no breakpoint is being handled: the byte before
 * the pc may then be a probe on another function, one byte long. */
INLINE void undo_uprobe(struct task_struct *task, struct unwind_registers *registers, bool is_exact)
{
	struct uprobe_task *probed = bpf_core_field_exists(task->utask) ? FIELD(task, utask) : NULL;
	__u8 before = 0;

	if (!probed)
		return;
	if (FIELD(probed, xol_vaddr) && registers->ip - FIELD(probed, xol_vaddr) <= LONGEST_INSTRUCTION)
		registers->ip += FIELD(probed, vaddr) - FIELD(probed, xol_vaddr);
	else if (!is_exact && registers->orig_ax == ~0ULL && registers->ip % 16 &&
		 !bpf_probe_read_user(&before, 1, (void *)(registers->ip - 1)) && before == BREAKPOINT_BYTE)
		registers->ip--;
}

/* A call, at the first instruction of its function. */
struct probed_call {
	__u64 argument, first_argument;
	__u64 sp, pc;
};

/* The verifier allows only constant offsets into a context, so each register is loaded before one is chosen. */
INLINE __u64 if_wanted(__u64 value, enum unwind_register which, enum unwind_register wanted)
{
	OPAQUE(value);
	return which == wanted ? value : 0;
}

INLINE struct probed_call probed_call_of(const struct unwind_registers *at, enum unwind_register argument)
{
	return (struct probed_call){
		if_wanted(at->di, UNWIND_DI, argument) | if_wanted(at->si, UNWIND_SI, argument) |
			if_wanted(at->dx, UNWIND_DX, argument) | if_wanted(at->cx, UNWIND_CX, argument) |
			if_wanted(at->r8, UNWIND_R8, argument) | if_wanted(at->r9, UNWIND_R9, argument) |
			if_wanted(at->ax, UNWIND_AX, argument) | if_wanted(at->bx, UNWIND_BX, argument),
		at->di,
		at->sp,
		at->ip,
	};
}

/* 0 if it cannot be read. */
INLINE __u64 probed_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

INLINE __u64 probed_return_address(const struct probed_call *call)
{
	return probed_word(call->sp);
}

/* Whether an earlier call, which was entered with these, may still be going on. */
INLINE bool probed_call_is_within(const struct probed_call *call, __u64 sp, __u64 return_address)
{
	return probed_word(sp) == return_address;
}
