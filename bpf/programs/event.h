/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The program that a perf event runs: the clock, or a counter. */
#pragma once

#include "bpf/core/sample.h"

/* The idle task also does the interrupt work of a CPU that has nothing else to run, such as receiving packets. That
 * has a stack of its own. */
INLINE bool is_interrupt_of_idle_cpu(struct task_struct *task, const struct unwind_registers *registers)
{
	__u64 sp = registers_sp(registers);

	return settings.target == TARGET_ALL && !FIELD(task, pid) &&
	       (sp < (__u64)BPF_CORE_READ(task, stack) || sp > task_registers(task));
}

/* Takes one event at random from each run of `period`. Every Nth would fall on the same place in a loop. */
INLINE bool is_picked(struct walk *walk)
{
	if (!walk->events_left) {
		walk->events_left = settings.period;
		walk->picked_event = ((__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32()) % settings.period;
	}
	return --walk->events_left == walk->picked_event;
}

SEC("perf_event")
int on_event(struct event_context *context)
{
	hand_over(context, &event_successor);
	struct task_struct *task = current_task();
	enum standing standing = is_interrupt_of_idle_cpu(task, &context->registers) ? TARGET : standing_of(task);
	struct claim claim;

	if (standing == NOT_TARGET || !is_recording())
		return 0;
	struct walk *walk = walk_of_cpu(0);
	struct amount amount = { 1, settings.period ? settings.period : context->period };
	/* Where perf reports every event of a longer period, the choice is ours. */
	if (!walk || (settings.period > 1 && context->period == 1 && !is_picked(walk)) || !claim_side(&claim))
		return 0;
	__sync_fetch_and_add(&claim.totals->taken, 1);
	if (standing == OUTSIDE_NAMESPACE) {
		add_total(&claim.totals->outside, &amount);
	} else {
		begin_sample(walk, &claim, task, COUNT_EVENT);
		long kernel_size = registers_are_users(&context->registers) ? 0 : read_kernel_stack(context, walk);
		if (send_sample(walk, task, kernel_size, true))
			count(&claim, &walk->key, &amount);
		else
			count_loss(&claim, COUNT_EVENT, &amount);
	}
	release_side(&claim);
	/* Anything else would have perf write a sample of its own. */
	return 0;
}
