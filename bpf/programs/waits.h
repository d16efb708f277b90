/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs that count time off the CPU. The state is kept for each thread, which may wake on any CPU. */
#pragma once

#include "bpf/core/sample.h"

INLINE struct cpu_totals *totals_of_cpu(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&totals, &cpu);
}

/* These programs run with interrupts off, so one ends before the next begins. Returns the time. */
OUT_OF_LINE __u64 begin_overhead(enum overhead_place place)
{
	struct cpu_totals *own = totals_of_cpu();
	__u64 now = bpf_ktime_get_ns();

	if (own) {
		own->overhead_began = now;
		own->overhead_place = place;
	}
	return now;
}

OUT_OF_LINE void end_overhead(void)
{
	__u64 now = bpf_ktime_get_ns();
	struct cpu_totals *own = totals_of_cpu();
	__u64 place = own ? own->overhead_place : OVERHEAD_PLACES;

	OPAQUE(place);
	if (own && place < OVERHEAD_PLACES)
		own->overhead[place] += now - own->overhead_began;
}

/* Counts the time from `since` to `now`. A wait whose stacks found the ring full has no thread ID. */
VERIFIED_ONCE int count_wait(struct wait *wait, __u64 now, __u32 has_ended)
{
	struct claim claim;

	if (!wait || now < wait->since || !claim_side(&claim))
		return 0;
	struct amount amount = { has_ended, now - wait->since, has_ended ? now - wait->began : 0 };
	/* Linux 6.1 takes no map key from a function's argument. */
	struct count_key key = wait->key;
	if (now - wait->began >= settings.min_wait) {
		__sync_fetch_and_add(&claim.totals->taken, amount.count);
		if (key.thread)
			count(&claim, &key, &amount);
		else
			count_loss(&claim, key.kind, &amount);
	} else if (has_ended) {
		amount.count = key.kind != COUNT_WOKEN;
		add_total(&claim.totals->short_waits, &amount);
	}
	release_side(&claim);
	return 0;
}

/* The exchange decides between the thread's own CPU and a sweep, so no time is counted twice. */
OUT_OF_LINE bool end_wait(struct wait *wait, __u64 now, __u64 waker)
{
	struct wait ended = *wait;

	ended.key.waker = waker;
	ended.since = __sync_lock_test_and_set(&wait->since, 0);
	if (ended.since)
		count_wait(&ended, now > ended.since ? now : ended.since, true);
	return ended.since;
}

/* Idle kernel threads sleep uninterruptibly, but with TASK_NOLOAD. */
INLINE enum count_kind kind_of_wait(unsigned int state)
{
	if (!state)
		return COUNT_RUNNABLE;
	return (state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE ? COUNT_UNINTERRUPTIBLE
										      : COUNT_BLOCKED;
}

OUT_OF_LINE void begin_wait(const struct walk *walk, bool was_sent, __u32 tid, __u64 now, __u64 flags)
{
	struct wait wait = { now, now, 0, walk->key };
	struct wait *old = bpf_map_lookup_elem(&waits, &tid);
	struct claim claim;

	if (!was_sent)
		wait.key.thread = 0;
	if (old && flags != BPF_NOEXIST) {
		ordered_store(&old->since, 0);
		old->key = wait.key;
		old->began = now;
		ordered_store(&old->since, now);
	} else if (!old && bpf_map_update_elem(&waits, &tid, &wait, flags) && claim_side(&claim)) {
		__sync_fetch_and_add(&claim.totals->taken, 1);
		__sync_fetch_and_add(&claim.totals->untracked_waits, 1);
		release_side(&claim);
	}
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next, unsigned int state)
{
	hand_over(ctx, &switch_successor);
	__u32 tid = next->pid;
	struct wait *wait = bpf_map_lookup_elem(&waits, &tid);
	bool is_target = previous->pid && standing_of(previous) == TARGET;
	struct claim claim;

	tid = previous->pid;
	if (state & TASK_DEAD)
		bpf_map_delete_elem(&waits, &tid);
	if ((!wait && !is_target) || !is_recording())
		return 0;
	__u64 now = begin_overhead(wait ? OVERHEAD_IN_SWITCH : OVERHEAD_ELSEWHERE);
	if (wait)
		end_wait(wait, now, 0);

	struct walk *walk = walk_of_cpu(settings.first_wait_walk);
	if (is_target && !(state & TASK_DEAD) && walk && claim_side(&claim)) {
		begin_sample(walk, &claim, previous, kind_of_wait(preempted ? 0 : state));
		bool was_sent = send_sample(walk, previous, read_kernel_stack(ctx, walk), true);
		begin_wait(walk, was_sent, tid, now, BPF_ANY);
		release_side(&claim);
	}
	end_overhead();
	return 0;
}

/* From here the thread waits for a CPU, at the same place in its code. */
SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *task)
{
	__u32 tid = task->pid;
	struct wait *wait = bpf_map_lookup_elem(&waits, &tid);

	if (!wait)
		return 0;
	__u64 waker = wait->waker;
	wait->waker = 0;
	if (wait->key.kind >= COUNT_RUNNABLE || !is_recording())
		return 0;
	struct task_struct *current = current_task();
	__u64 now =
		begin_overhead(current->pid && standing_of(current) == TARGET ? OVERHEAD_IN_WAKER : OVERHEAD_ELSEWHERE);
	if (end_wait(wait, now, waker)) {
		wait->key.kind = COUNT_WOKEN;
		wait->began = now;
		ordered_store(&wait->since, now);
	}
	end_overhead();
	return 0;
}

/* A new thread waits for its first turn, and has no stack to speak of yet. Its title is its parent's. */
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_first_wakeup, struct task_struct *task)
{
	struct walk *walk = walk_of_cpu(settings.first_wait_walk);
	struct claim claim;

	if (!walk || !is_recording() || standing_of(task) != TARGET || !claim_side(&claim))
		return 0;
	begin_sample(walk, &claim, task, COUNT_RUNNABLE);
	begin_wait(walk, send_thread(walk, task, true), task->pid, bpf_ktime_get_ns(), BPF_ANY);
	release_side(&claim);
	return 0;
}

/* The iterators have the last walk to themselves. */
INLINE void sample_sleeper(struct task_struct *task)
{
	__u32 index = settings.sweep_walk;
	struct walk *walk = bpf_map_lookup_elem(&walks, &index);
	struct claim claim;

	if (!walk || !claim_side(&claim))
		return;
	begin_sample(walk, &claim, task, kind_of_wait(task->__state));
	long size =
		settings.user_only ? 0 : bpf_get_task_stack(task, walk->kernel.frames, sizeof(walk->kernel.frames), 0);
	bool was_sent = send_sample(walk, task, size, false);
	/* If it has run meanwhile, the stack may be torn, and on_switch has or will have a true one. */
	if (!task_is_on_cpu(task))
		begin_wait(walk, was_sent, task->pid, control.start_time, BPF_NOEXIST);
	release_side(&claim);
}

/* Reads the stacks of threads that were waiting before the recording began, without waking them. Each one adds a byte
 * to the iterator's output, so that user space sets the pace by the size of its reads. */
SEC("iter.s/task")
int find_sleepers(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	char tick = 0;

	if (!task)
		return 0;
	__u32 tid = task->pid;
	if (task->exit_state || task_is_on_cpu(task) || standing_of(task) != TARGET ||
	    bpf_map_lookup_elem(&waits, &tid))
		return 0;
	sample_sleeper(task);
	bpf_seq_write(context->meta->seq, &tick, 1);
	return 0;
}

/* Counts the open waits up to the end of a window. One that is still too short, or whose waker is yet to come, is left
 * whole for later. Counting nothing for it keeps its IDs alive. */
SEC("iter/task")
int sweep_waits(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	__u64 now = control.sweep_time;
	__u32 has_ended = control.sweep_ends_waits;
	struct amount nothing = {};
	struct claim claim;

	if (!task)
		return 0;
	__u32 tid = task->pid;
	struct wait *wait = bpf_map_lookup_elem(&waits, &tid);
	if (!wait)
		return 0;
	/* The rest is written while `since` is 0, so it is whole if that is read first and the exchange finds it again.
	 */
	__u64 since = ordered_load(&wait->since);
	struct wait open = *wait;

	open.since = since;
	if (!open.since || open.since > now)
		return 0;
	bool is_left = now - open.began < settings.min_wait || (settings.wakers && !has_ended);
	if (is_left && open.key.thread && claim_side(&claim)) {
		count(&claim, &open.key, &nothing);
		release_side(&claim);
	}
	if ((is_left && control.end_time) || __sync_val_compare_and_swap(&wait->since, open.since, now) != open.since)
		return 0;
	count_wait(&open, now, has_ended);
	return 0;
}
