/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs of --leaks. A return probe would rewrite the stack, which an exception from operator new cannot cross.
 * So results are read by plain probes on the instructions that leave an allocator. */
#pragma once

#include "bpf/programs/probes.h"

/* The bytes for each stack double this many times as the table fills. Each block keeps the weight that it got. */
#define FIRST_BYTES_PER_STACK 2048
#define DOUBLINGS 12
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20

INLINE __u64 owner_of(struct task_struct *task, __u64 execs_ago)
{
	return mix(mix(BPF_CORE_READ(task, group_leader, start_time), task->tgid), task->self_exec_id - execs_ago);
}

INLINE void count_unfollowed(struct total *total, const struct held_block *block)
{
	add_total(total, &(struct amount){ 1, block->weight });
}

OUT_OF_LINE void hold(const struct claim *claim, const struct held_key *key, const struct held_block *block)
{
	if (!bpf_map_update_elem(&held_blocks, key, block, BPF_NOEXIST))
		__sync_fetch_and_add(&control.held_blocks, 1);
	else if (bpf_map_update_elem(&held_blocks, key, block, BPF_EXIST))
		count_unfollowed(&claim->totals->unheld, block);
}

/* `copy` may be NULL. */
OUT_OF_LINE void let_go(const struct held_key *key, struct held_block *copy)
{
	const struct held_block *block = bpf_map_lookup_elem(&held_blocks, key);

	if (!block)
		return;
	if (copy)
		*copy = *block;
	if (!bpf_map_delete_elem(&held_blocks, key))
		__sync_fetch_and_add(&control.held_blocks, -1);
}

INLINE void send_change(const struct claim *claim, struct holding_record *record, __u64 owner)
{
	record->header = (struct record_header){ RECORD_HOLDING, claim->window, owner };
	if (bpf_ringbuf_output(&ring, record, sizeof(*record), wake_flag(false)))
		__sync_fetch_and_add(&claim->totals->lost_holdings, 1);
}

OUT_OF_LINE void report_unmapping(const struct claim *claim, __u64 owner, __u64 address, __u64 size)
{
	send_change(claim, &(struct holding_record){ .old_address = address, .old_size = size }, owner);
}

OUT_OF_LINE void report_mapping(const struct claim *claim, const struct held_key *key,
				const struct allocator_call *call)
{
	struct holding_record record = { .change = call->role == PROBE_MMAP ? HOLDING_MAPPED : HOLDING_REMAPPED,
					 call->first_argument,
					 call->old_size,
					 key->address,
					 call->size,
					 call->block.key };

	send_change(claim, &record, key->owner);
}

OUT_OF_LINE void end_call(const struct claim *claim, struct allocator_call *call, __u64 owner, __u64 result)
{
	struct held_key key = { owner, result };

	call->sp = 0;
	if (call->role >= PROBE_MMAP) {
		if (result != ~0ULL && call->block.weight)
			report_mapping(claim, &key, call);
		else if (result != ~0ULL && call->replaces)
			report_unmapping(claim, owner, result, call->size);
		return;
	}
	if (call->role == PROBE_POSIX_MEMALIGN &&
	    ((int)result || bpf_probe_read_user(&key.address, sizeof(key.address), (void *)call->first_argument)))
		return;
	if (key.address && call->block.weight)
		hold(claim, &key, &call->block);
	/* A realloc that fails keeps the old block. */
	if (!key.address && call->size && call->old_block.weight) {
		key.address = call->first_argument;
		hold(claim, &key, &call->old_block);
	}
}

OUT_OF_LINE __u64 read_argument(const struct unwind_registers *registers, __u8 reg)
{
	return probed_call_of(registers, reg).argument;
}

INLINE __u64 weigh_allocation(__u64 size)
{
	__u64 step = FIRST_BYTES_PER_STACK
		     << (__u32)READ_ONCE(control.held_blocks) * DOUBLINGS / settings.held_limit % 16;

	if (size >= IMPOSSIBLE_SIZE || bpf_get_prandom_u32() % step >= size)
		return 0;
	return size > step ? size : step;
}

/* Only anonymous memory that can be touched counts. */
INLINE void weigh_mapping(struct allocator_call *call, const struct unwind_registers *registers, __u64 cookie)
{
	__u64 third = read_argument(registers, PROBE_THIRD(cookie));
	__u64 flags = read_argument(registers, PROBE_FOURTH(cookie));

	if (call->role == PROBE_MREMAP) {
		call->old_size = call->size;
		call->block.weight = call->size = third;
	} else {
		call->replaces = flags & MAP_FIXED;
		call->block.weight = (int)third && flags & MAP_ANONYMOUS ? call->size : 0;
	}
}

static const struct allocator_call no_call;

INLINE struct allocator_call *call_of_thread(void)
{
	__u32 tid = bpf_get_current_pid_tgid();

	return bpf_map_lookup_elem(&allocator_calls, &tid)
		       ?: (bpf_map_update_elem(&allocator_calls, &tid, &no_call, BPF_NOEXIST),
			   bpf_map_lookup_elem(&allocator_calls, &tid));
}

/* Returns the call if it has just begun, and is to have a stack. What an allocator asks of another, or of mmap, is
 * part of its own work. */
OUT_OF_LINE struct allocator_call *follow_hit(const struct unwind_registers *registers, const struct claim *claim,
					      struct task_struct *task, __u64 cookie)
{
	__u32 role = cookie >> 40;
	struct probed_call hit = probed_call_of(registers, (__u8)(cookie >> 32));
	struct held_key key = { owner_of(task, 0), hit.first_argument };

	if (role == PROBE_FREE)
		let_go(&key, NULL);
	else if (role == PROBE_MUNMAP)
		report_unmapping(claim, key.owner, key.address, hit.argument);
	if (role == PROBE_FREE || role == PROBE_MUNMAP)
		return NULL;
	struct allocator_call *call = call_of_thread();
	if (!call) {
		if (role < PROBE_FREE)
			add_total(&claim->totals->unheld, &(struct amount){ 1, hit.argument });
		return NULL;
	}
	bool is_within = hit.sp <= call->sp && probed_call_is_within(&hit, call->sp, call->return_address);
	if (role > PROBE_FREE) {
		if (!is_within || hit.sp != call->sp)
			return NULL;
		/* calloc may end by jumping to memset, which returns its first argument. */
		if (role == PROBE_RETURN)
			end_call(claim, call, key.owner, hit.argument);
		else if (call->role == PROBE_CALLOC && !(int)hit.argument && key.address != call->size)
			end_call(claim, call, key.owner, key.address);
		return NULL;
	}
	if (is_within && (hit.sp != call->sp || hit.pc != call->pc))
		return NULL;
	if (call->sp && call->block.weight)
		count_unfollowed(&claim->totals->unreturned, &call->block);
	*call = (struct allocator_call){ hit.sp, hit.pc, probed_return_address(&hit), role, key.address, hit.argument };
	if (role == PROBE_CALLOC)
		call->size = key.address >> 32 && hit.argument >> 32 ? 0 : hit.argument * key.address;
	/* Another thread may get the address before this call returns. */
	if (role == PROBE_REALLOC)
		let_go(&key, &call->old_block);
	if (role >= PROBE_MMAP)
		weigh_mapping(call, registers, cookie);
	else
		call->block.weight = weigh_allocation(call->size);
	return call->block.weight ? call : NULL;
}

/* `key` is NULL if the stack could not be sent. */
OUT_OF_LINE void count_allocation(const struct claim *claim, struct allocator_call *call, const struct count_key *key)
{
	struct amount amount = { 1, call->block.weight, call->size };

	call->block.window = claim->window;
	if (key)
		call->block.key = *key;
	call->block.key.kind = COUNT_HELD;
	if (call->role < PROBE_MMAP && key)
		count(claim, key, &amount);
	else if (call->role < PROBE_MMAP)
		count_loss(claim, COUNT_BYTES, &amount);
}

SEC("uprobe")
int on_allocator(struct unwind_registers *registers)
{
	hand_over(registers, &allocator_successor);
	struct task_struct *task = bpf_get_current_task_btf();
	struct claim claim;

	if (!is_recording() || standing_of(task) != TARGET || !claim_side(&claim))
		return 0;
	__sync_fetch_and_add(&claim.totals->probe_hits, 1);
	struct allocator_call *call = follow_hit(registers, &claim, task, bpf_get_attach_cookie(registers));
	struct walk *walk = call ? borrow_walk() : NULL;
	if (walk)
		begin_sample(walk, &claim, task, COUNT_BYTES);
	if (call)
		count_allocation(&claim, call, walk && send_sample(walk, task, 0, true) ? &walk->key : NULL);
	if (walk)
		READ_ONCE(walk->busy) = 0;
	release_side(&claim);
	return 0;
}

INLINE void report_end(struct task_struct *task, enum holding_change change)
{
	struct claim claim;

	if (!is_recording() || standing_of(task) != TARGET || !claim_side(&claim))
		return;
	send_change(&claim, &(struct holding_record){ .change = change }, owner_of(task, change == HOLDING_EXECUTED));
	release_side(&claim);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_holders_exit, struct task_struct *task)
{
	__u32 tid = task->pid;

	bpf_map_delete_elem(&allocator_calls, &tid);
	if (!BPF_CORE_READ(task, signal, live.counter))
		report_end(task, HOLDING_EXITED);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_holders_exec, struct task_struct *task)
{
	report_end(task, HOLDING_EXECUTED);
	return 0;
}
