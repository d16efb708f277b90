/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The uprobe program, which counts calls and samples allocations at a function's entry. */
#pragma once

#include "bpf/core/sample.h"

/* An allocation of this size or more always gets a stack, and a smaller one in proportion to its size. */
#define BYTES_PER_STACK 16384
/* No request this large succeeds. */
#define IMPOSSIBLE_SIZE (1ULL << 47)
/* An allocator's own functions lie within this distance of each other. */
#define ALLOCATOR_SPAN 0x8000

/* A uprobe program stays on its CPU but can be preempted there, so it borrows one of several walks. */
INLINE struct walk *borrow_walk(void)
{
	for (__u32 i = 0; i < PROBE_WALKS; i++) {
		struct walk *walk = walk_of_cpu(settings.first_probe_walk + i);

		if (walk && !__sync_lock_test_and_set(&walk->busy, 1))
			return walk;
	}
	return NULL;
}

INLINE __u32 bucket_of(__s64 value)
{
	__u64 rest = value > 0 ? value : 0;
	__u32 bucket = 0;

#pragma unroll
	for (int shift = 32; shift; shift /= 2) {
		/* No branches: each would double the verifier's work. */
		__u32 step = (-(rest >> shift) >> 63) * shift;

		rest >>= step;
		bucket += step;
	}
	return (bucket + rest) & 63;
}

INLINE void add_limbs(__u64 *limbs, __u64 value)
{
	__sync_fetch_and_add(&limbs[0], (__u32)value);
	__sync_fetch_and_add(&limbs[1], value >> 32);
}

VERIFIED_ONCE int note_argument(struct probe_totals *probe, __s64 value)
{
	__u64 size = value < 0 ? -value : value;
	__u64 low = (__u32)size;
	__u64 high = size >> 32;

	if (!probe)
		return 0;
	__sync_fetch_and_add(&probe->sum[0], (__u32)value);
	__sync_fetch_and_add(&probe->sum[1], value >> 32);
	add_limbs(&probe->squares[0], low * low);
	add_limbs(&probe->squares[1], 2 * low * high);
	add_limbs(&probe->squares[2], high * high);
	__sync_fetch_and_add(&probe->buckets[bucket_of(value)], 1);
	return 0;
}

/* realloc and the aligned forms pass some requests on to malloc, by a jump or a call. With no return probe to say that
 * the outer call has ended, its return address still being in place must do. */
INLINE bool was_passed_on(const struct probed_call *call, __u32 role, __u64 size)
{
	__u32 tid = bpf_get_current_pid_tgid();
	struct outer_allocation *outer = bpf_map_lookup_elem(&outer_allocations, &tid);
	bool passed_on = false;

	if (outer && outer->size == size && role == PROBE_MALLOC && call->sp <= outer->sp &&
	    probed_call_is_within(call, outer->sp, outer->return_address))
		passed_on = call->sp == outer->sp ||
			    probed_return_address(call) - call->pc + ALLOCATOR_SPAN < 2 * ALLOCATOR_SPAN;
	if (outer)
		outer->size = 0;
	if (role >= PROBE_OUTER_ALLOCATOR) {
		struct outer_allocation entered = { call->sp, probed_return_address(call), size };

		bpf_map_update_elem(&outer_allocations, &tid, &entered, BPF_ANY);
	}
	return passed_on;
}

/* What to count for this hit: nothing, if `count` stays 0. */
VERIFIED_ONCE int weigh_hit(struct probed_call *call, __u64 cookie, __u32 window, struct amount *amount)
{
	__u32 role = cookie >> 40;
	__u32 index = (__u32)cookie * 2 + (window & 1);

	if (!call || !amount)
		return 0;
	__u64 argument = call->argument;
	if (role < PROBE_MALLOC) {
		struct probe_totals *probe = bpf_map_lookup_elem(&probes, &index);

		if (!probe)
			return 0;
		__sync_fetch_and_add(&probe->calls, 1);
		if (role != PROBE_COUNT)
			note_argument(probe, role == PROBE_COUNT_INT ? (__s32)argument : (__s64)argument);
		amount->count = role == PROBE_COUNT;
		return 0;
	}
	if (role == PROBE_CALLOC)
		argument = call->first_argument >> 32 && argument >> 32 ? 0 : argument * call->first_argument;
	if (was_passed_on(call, role, argument) || argument >= IMPOSSIBLE_SIZE ||
	    bpf_get_prandom_u32() % BYTES_PER_STACK >= argument)
		return 0;
	*amount = (struct amount){ 1, argument > BYTES_PER_STACK ? argument : BYTES_PER_STACK, argument };
	return 0;
}

/* Out of line, so that the call is off the stack before the walk begins. */
static __attribute__((noinline)) void weigh_call(const struct unwind_registers *registers, __u64 cookie, __u32 window,
						 struct amount *amount)
{
	struct probed_call call = probed_call_of(registers, (__u8)(cookie >> 32));

	weigh_hit(&call, cookie, window, amount);
}

INLINE void count_hit(const struct claim *claim, struct task_struct *task, __u64 cookie, const struct amount *amount)
{
	enum count_kind kind = cookie >> 40 < PROBE_MALLOC ? COUNT_CALL : COUNT_BYTES;
	struct walk *walk = borrow_walk();

	if (!walk) {
		count_loss(claim, kind, amount);
		return;
	}
	begin_sample(walk, claim, task, kind);
	walk->key.probe = (__u16)cookie;
	if (send_sample(walk, task, 0, true))
		count(claim, &walk->key, amount);
	else
		count_loss(claim, kind, amount);
	READ_ONCE(walk->busy) = 0;
}

SEC("uprobe")
int on_probe(struct unwind_registers *registers)
{
	hand_over(registers, &probe_successor);
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 cookie = bpf_get_attach_cookie(registers);
	struct amount amount = {};
	struct claim claim;

	if (!is_recording() || standing_of(task) != TARGET || !claim_side(&claim))
		return 0;
	__sync_fetch_and_add(&claim.totals->probe_hits, 1);
	weigh_call(registers, cookie, claim.window, &amount);
	if (amount.count)
		count_hit(&claim, task, cookie, &amount);
	release_side(&claim);
	return 0;
}
