/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Counting under IDs, and sending what the IDs stand for. Whatever is taken ends in a count or in a total. */
#pragma once

#include "bpf/core/ids.h"
#include "bpf/core/maps.h"

#include ARCH_HEADER(order.h)

/* Longer waits and larger allocations go through the ring, since their squares could overflow a sum. */
#define LONGEST_SUMMED_WAIT (1ULL << 26)
#define LARGEST_SUMMED_ALLOCATION (1ULL << 20)

/* A program's claim on one side of the maps. */
struct claim {
	struct side_totals *totals;
	__u32 window;
};

/* Reading the clock is left out where it cannot matter. */
INLINE bool is_recording(void)
{
	__u64 end = READ_ONCE(control.end_time);

	return end == ~0ULL || (end && bpf_ktime_get_ns() < end);
}

/* User space moves to the next window and then waits for `active` to reach 0. The second look at the window catches
 * a move between the first one and the increment. Each side writes one word and then reads the other's, so neither
 * read may pass the write. Nor may the decrement pass the counts that it hands over. */
INLINE bool claim_side(struct claim *claim)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_totals *both = bpf_map_lookup_elem(&totals, &cpu);

	if (!both)
		return false;
	claim->window = READ_ONCE(control.window);
	claim->totals = &both->sides[claim->window & 1];
	ordered_add(&claim->totals->active, 1);
	__u32 again = READ_ONCE(control.window);
	if (again != claim->window) {
		ordered_add(&claim->totals->active, -1);
		claim->window = again;
		claim->totals = &both->sides[again & 1];
		ordered_add(&claim->totals->active, 1);
	}
	return true;
}

INLINE void release_side(const struct claim *claim)
{
	ordered_add(&claim->totals->active, -1);
}

INLINE void add_total(struct total *total, const struct amount *amount)
{
	__sync_fetch_and_add(&total->count, amount->count);
	__sync_fetch_and_add(&total->weight, amount->weight);
}

INLINE void count_loss(const struct claim *claim, __u64 kind, const struct amount *amount)
{
	OPAQUE(kind);
	if (kind < COUNT_KINDS)
		add_total(&claim->totals->lost[kind], amount);
}

INLINE __u64 first_hash(__u32 window, enum record_type type)
{
	return mix(settings.seed, (__u64)window << 8 | type);
}

INLINE __u64 ring_used(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
}

/* User space also looks at the ring on a timer. */
INLINE __u64 wake_flag(bool urgent)
{
	return urgent || ring_used() > settings.ring_size / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

INLINE bool is_known(__u64 id)
{
	__u32 slot = id & settings.known_mask;
	const __u64 *sent = bpf_map_lookup_elem(&known, &slot);

	return sent && *sent == id;
}

INLINE void mark_known(__u64 id)
{
	__u32 slot = id & settings.known_mask;
	__u64 *sent = bpf_map_lookup_elem(&known, &slot);

	if (sent)
		*sent = id;
}

/* Sends the record unless its ID is known, and marks it known only once it is in the ring. */
INLINE bool send_once(struct record_header *record, __u64 size, bool urgent)
{
	__u32 slot = record->id & settings.known_mask;
	__u64 *sent = bpf_map_lookup_elem(&known, &slot);

	if (!sent)
		return false;
	if (*sent == record->id)
		return true;
	record->time = bpf_ktime_get_ns();
	if (bpf_ringbuf_output(&ring, record, size, wake_flag(urgent)))
		return false;
	*sent = record->id;
	return true;
}

INLINE void *counts_of(const struct claim *claim)
{
	return claim->window & 1 ? (void *)&counts_odd : (void *)&counts_even;
}

INLINE struct count_value *find_count(const struct claim *claim, const struct count_key *key)
{
	return claim->window & 1 ? bpf_map_lookup_elem(&counts_odd, key) : bpf_map_lookup_elem(&counts_even, key);
}

INLINE void add_to(struct count_value *value, __u32 kind, const struct amount *amount)
{
	__sync_fetch_and_add(&value->count, amount->count);
	__sync_fetch_and_add(&value->weight, amount->weight);
	if (!amount->length)
		return;
	if (kind == COUNT_BYTES) {
		__sync_fetch_and_add(&value->squares, amount->weight * amount->length);
		__sync_fetch_and_add(&value->allocations, amount->weight * ALLOCATION_SCALE / amount->length);
	} else {
		__sync_fetch_and_add(&value->squares, amount->length * amount->length);
		if (amount->length > value->longest)
			value->longest = amount->length;
	}
}

INLINE bool goes_through_ring(__u32 kind, const struct amount *amount)
{
	if (kind == COUNT_CALL)
		return false;
	if (kind == COUNT_BYTES)
		return amount->length > LARGEST_SUMMED_ALLOCATION;
	return settings.timeline || amount->length > LONGEST_SUMMED_WAIT;
}

static const struct count_value no_count;

/* Counts under IDs that have been sent. A full map sends the amount through the ring, and a full ring is a loss. */
INLINE void count(const struct claim *claim, const struct count_key *key, const struct amount *amount)
{
	if (!goes_through_ring(key->kind, amount)) {
		struct count_value *value = find_count(claim, key);

		if (!value) {
			bpf_map_update_elem(counts_of(claim), key, &no_count, BPF_NOEXIST);
			value = find_count(claim, key);
		}
		if (value) {
			add_to(value, key->kind, amount);
			return;
		}
	}
	struct count_record *record = bpf_ringbuf_reserve(&ring, sizeof(*record), 0);
	if (!record) {
		count_loss(claim, key->kind, amount);
		return;
	}
	record->header = (struct record_header){ RECORD_COUNT, claim->window, 0, bpf_ktime_get_ns() };
	record->key = *key;
	record->amount = *amount;
	bpf_ringbuf_submit(record, wake_flag(false));
}
