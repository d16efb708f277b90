/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What sampling needs to know about arm64, beyond the walk itself. */
#pragma once

#include "bpf/abi/unwind.h"
#include "bpf/arch/arm64/threads.h"
#include "bpf/core/maps.h"

/* The context of a perf_event program: struct bpf_perf_event_data, whose registers end with pstate. */
struct event_context {
	union {
		struct unwind_registers registers;
		struct {
			__u64 user_registers[UNWIND_REGISTER_COUNT + 1], period;
		};
	};
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};

struct task_struct___arm64 {
	struct thread_struct thread;
	int *clear_child_tid;
};

struct mm_struct___arm64 {
	unsigned long task_size;
};

#pragma clang attribute pop

#define PSTATE_LEVEL 0xf
#define PSTATE_32_BIT 0x10
#define SYSTEM_CALL_MREMAP 216
#define SYSTEM_CALL_CLONE 220
#define SYSTEM_CALL_EXECVE 221
#define INSTRUCTION_SIZE 4
#define MOST_ALLOCATOR_FRAMES 32

INLINE bool registers_are_users(const struct unwind_registers *registers)
{
	return !(registers->pstate & PSTATE_LEVEL);
}

INLINE __u64 registers_pc(const struct unwind_registers *registers)
{
	return registers->pc;
}

INLINE __u64 registers_sp(const struct unwind_registers *registers)
{
	return registers->sp;
}

INLINE bool registers_are_32_bit(const struct unwind_registers *registers)
{
	return registers->pstate & PSTATE_32_BIT;
}

/* Only the basic sampler asks. */
INLINE __u64 find_saved_registers(__u64 stack)
{
	return 0;
}

/* The kernel may have been built for addresses of 36 to 52 bits. */
INLINE void begin_walk(struct unwind_state *state, const struct unwind_registers *registers, struct mm_struct *mm)
{
	unwind_begin(state, registers, FIELD((struct mm_struct___arm64 *)mm, task_size));
}

INLINE int task_system_call(struct task_struct *task)
{
	return ((const struct unwind_registers *)task_registers(task))->call;
}

/* The end of the thread's control block, which a thread library puts just above its stack.
 *
 * A program sets this register itself, and the kernel learns of that only when the thread next leaves the CPU. On an
 * idle machine that can take seconds. But glibc has told it of a field in the block, so meanwhile this is worked out,
 * exactly for recent releases and nearly for the others. */
INLINE __u64 thread_pointer(struct task_struct *task)
{
	struct task_struct___arm64 *own = (void *)task;
	__u64 saved = FIELD(own, thread.uw.tp_value),
	      block = (__u64)BPF_CORE_READ(own, clear_child_tid) - GLIBC_THREAD_ID;
	__u64 first = 0;

	if (saved - block < LARGEST_THREAD_STRUCT)
		return saved;
	bpf_probe_read_user(&first, sizeof(first), (void *)block + GLIBC_BLOCKS);
	return first == block + GLIBC_FIRST_BLOCK ? block + GLIBC_USUAL_THREAD_SIZE : saved;
}

/* While the kernel steps the instruction that a uprobe has displaced, the saved pc is in a page of such copies. This
 * puts it where the tables expect it. */
INLINE void undo_uprobe(struct task_struct *task, struct unwind_registers *registers, bool is_exact)
{
	struct uprobe_task *probed = bpf_core_field_exists(task->utask) ? FIELD(task, utask) : NULL;

	if (probed && FIELD(probed, xol_vaddr) && registers->pc - FIELD(probed, xol_vaddr) <= INSTRUCTION_SIZE)
		registers->pc += FIELD(probed, vaddr) - FIELD(probed, xol_vaddr);
}

/* A call, at the first instruction of its function. */
struct probed_call {
	__u64 argument, first_argument;
	__u64 sp, pc, bp, lr;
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
		if_wanted(at->x[0], 0, argument) | if_wanted(at->x[1], 1, argument) | if_wanted(at->x[2], 2, argument) |
			if_wanted(at->x[3], 3, argument) | if_wanted(at->x[4], 4, argument) |
			if_wanted(at->x[5], 5, argument),
		at->x[0],
		at->sp,
		at->pc,
		at->x[UNWIND_BP],
		at->x[UNWIND_LR],
	};
}

INLINE __u64 probed_return_address(const struct probed_call *call)
{
	return call->lr;
}

/* The return address in the last frame record below `sp`. Its low half is never signed. */
VERIFIED_ONCE int probed_outer_return(__u64 bp, __u64 sp)
{
	__u64 record[2] = { bp };

	NOT_UNROLLED
	for (int i = 0; i < MOST_ALLOCATOR_FRAMES && record[0] && record[0] < sp; i++)
		bpf_probe_read_user(record, sizeof(record), (void *)record[0]);
	return record[1];
}

/* Whether an earlier call, which was entered with these, has led to this one. */
INLINE bool probed_call_is_within(const struct probed_call *call, __u64 sp, __u64 return_address)
{
	return (call->sp == sp ? (int)call->lr : probed_outer_return(call->bp, sp)) == (int)return_address;
}
