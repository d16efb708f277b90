/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Given to clang with -include, this times a BPF program named on_event whenever it interrupts the workload "gap".
 * The kernel's own statistics would give only a mean, and would slow every BPF program on the machine. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define TIMED_BUCKET_NS 10
#define TIMED_COMM ('g' | 'a' << 8 | 'p' << 16)

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u64);
	__uint(max_entries, 2001); /* the benchmark finds the map by this */
} timings SEC(".maps");

static inline __attribute__((always_inline)) void note_time(__u64 start)
{
	__u32 bucket = (bpf_ktime_get_ns() - start) / TIMED_BUCKET_NS, comm = 0;
	__u64 *count = bpf_map_lookup_elem(&timings, &bucket);

	bpf_get_current_comm(&comm, sizeof(comm));
	if (count && comm == TIMED_COMM)
		__sync_fetch_and_add(count, 1);
}

struct event_context;
static inline __attribute__((always_inline)) int untimed(struct event_context *context);

/* Turns the definition into that of a wrapper, followed by the original under another name. */
#define on_event(parameter)                                                                                            \
	on_event(parameter)                                                                                            \
	{                                                                                                              \
		__u64 start = bpf_ktime_get_ns();                                                                      \
		int result = untimed(context);                                                                         \
		note_time(start);                                                                                      \
		return result;                                                                                         \
	}                                                                                                              \
	static inline __attribute__((always_inline)) int untimed(parameter)
