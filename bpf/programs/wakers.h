/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The program that takes the stacks of whoever wakes a target. */
#pragma once

#include "bpf/programs/waits.h"

/* The woken thread may still be on its way off its CPU, so its wait need not have begun. */
OUT_OF_LINE void name_waker(struct walk *walk, __u32 tid, bool was_sent, bool is_target)
{
	struct waker_record record = { { RECORD_WAKER, walk->thread.header.window }, walk->key };
	__u64 hash = mix(mix(mix(walk->key.thread, walk->key.kernel_stack), walk->key.user_stack), walk->key.moment);
	struct wait *wait = bpf_map_lookup_elem(&waits, &tid);

	record.header.id = finish_id(mix(hash, is_target));
	if (!is_target)
		record.key.thread = 0;
	__builtin_memcpy(record.name, walk->thread.name, sizeof(record.name));
	struct wait first = { .waker = record.header.id };
	/* Without its record, the ID stands for an unknown waker. */
	if (was_sent)
		send_once(&record.header, sizeof(record), false);
	if (wait)
		wait->waker = first.waker;
	else
		bpf_map_update_elem(&waits, &tid, &first, BPF_NOEXIST);
}

/* Unlike sched_wakeup, this runs on the waker's CPU. Interrupts are off, so it can share on_switch's walk. The kernel
 * stack is always taken, since only that shows an interrupt. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	hand_over(ctx, &waking_successor);
	struct task_struct *waker = current_task();
	struct walk *walk = walk_of_cpu(settings.first_wait_walk);
	struct claim claim;

	if (task->pid == waker->pid || !walk || standing_of(task) != TARGET || !is_recording())
		return 0;
	bool is_target = waker->pid && standing_of(waker) == TARGET;
	begin_overhead(is_target ? OVERHEAD_IN_WAKER : OVERHEAD_ELSEWHERE);
	if (!claim_side(&claim))
		return 0;
	begin_sample(walk, &claim, waker, COUNT_BLOCKED);
	long size = bpf_get_stack(ctx, walk->kernel.frames, sizeof(walk->kernel.frames), 0);
	if (is_target)
		name_waker(walk, task->pid, send_sample(walk, waker, size, true), true);
	else
		name_waker(walk, task->pid, send_kernel_stack(walk, size), false);
	release_side(&claim);
	end_overhead();
	return 0;
}
