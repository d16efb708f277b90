/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What sampling needs to know about x86-64, beyond the walk itself. */
#pragma once

#include "bpf/abi/unwind.h"
#include "bpf/core/kernel.h"

/* The context of a perf_event program: struct bpf_perf_event_data. */
struct event_context {
	struct unwind_registers registers;
	__u64 period;
};

#define SEGMENT_USER_32 0x23
#define LONGEST_INSTRUCTION 15
#define BREAKPOINT_BYTE 0xcc

INLINE bool registers_are_users(const struct unwind_registers *registers)
{
	return registers->cs & 3;
}

INLINE bool registers_are_32_bit(const struct unwind_registers *registers)
{
	return (__u16)registers->cs == SEGMENT_USER_32;
}

/* The thread's control block, which a thread library puts just above its stack. */
INLINE __u64 thread_pointer(struct task_struct *task)
{
	return task->thread.fsbase;
}

/* While the kernel handles a uprobe, the saved pc is past the breakpoint, or in the page where the displaced
 * instruction is stepped. This puts it where the tables expect it. Breakpoint bytes
 * also pad the space before aligned functions. */
INLINE void undo_uprobe(struct task_struct *task, struct unwind_registers *registers)
{
	struct uprobe_task *probed = task->utask;
	__u8 before = 0;

	if (!probed)
		return;
	if (probed->xol_vaddr && registers->ip - probed->xol_vaddr <= LONGEST_INSTRUCTION)
		registers->ip += probed->vaddr - probed->xol_vaddr;
	else if (registers->orig_ax == ~0ULL && registers->ip % 16 &&
		 !bpf_probe_read_user(&before, 1, (void *)(registers->ip - 1)) && before == BREAKPOINT_BYTE)
		registers->ip--;
}
