/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs that a perf event runs: the clock, a counter or a tracepoint. */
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

/* `period` is what perf has counted since the last sample. */
INLINE void take_event(void *context, struct task_struct *task, enum standing standing, __u64 period, bool is_in_kernel)
{
	struct claim claim;

	if (standing == NOT_TARGET || !is_recording())
		return;
	struct walk *walk = walk_of_cpu(0);
	struct amount amount = { 1, settings.period ? settings.period : period };
	/* Where perf reports every event of a longer period, the choice is ours. */
	if (!walk || (settings.period > 1 && period == 1 && !is_picked(walk)) || !claim_side(&claim))
		return;
	__sync_fetch_and_add(&claim.totals->taken, 1);
	if (standing == OUTSIDE_NAMESPACE) {
		add_total(&claim.totals->outside, &amount);
	} else {
		begin_sample(walk, &claim, task, COUNT_EVENT);
		if (send_sample(walk, task, is_in_kernel ? read_kernel_stack(context, walk) : 0, true))
			count(&claim, &walk->key, &amount);
		else
			count_loss(&claim, COUNT_EVENT, &amount);
	}
	release_side(&claim);
}

SEC("perf_event")
int on_event(struct event_context *context)
{
	hand_over(context, &event_successor);
	struct task_struct *task = current_task();

	take_event(context, task, is_interrupt_of_idle_cpu(task, &context->registers) ? TARGET : standing_of(task),
		   context->period, !registers_are_users(&context->registers));
	/* Anything else would have perf write a sample of its own. */
	return 0;
}

/* In place of on_event. */
SEC("tracepoint")
int on_tracepoint(void *context)
{
	hand_over(context, &event_successor);
	struct task_struct *task = current_task();

	take_event(context, task, settings.target == TARGET_ALL && !FIELD(task, pid) ? TARGET : standing_of(task), 1,
		   true);
	/* 0 would hide the event from everyone else who watches it with perf. */
	return 1;
}
