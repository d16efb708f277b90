/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Given to clang with -include, this times a BPF program named on_event whenever it interrupts the workload "gap",
 * and adds up all the time in on_event and on_mmap.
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
} timings SEC(".maps") __weak;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u64);
	__uint(max_entries, 11); /* likewise; only the first is used */
} total_time SEC(".maps") __weak;

static inline __attribute__((always_inline)) __u64 add_time(__u64 start)
{
	__u64 time = bpf_ktime_get_ns() - start;
	__u32 first = 0;
	__u64 *total = bpf_map_lookup_elem(&total_time, &first);

	if (total)
		__sync_fetch_and_add(total, time);
	return time;
}

static inline __attribute__((always_inline)) void note_time(__u64 start)
{
	__u32 bucket = add_time(start) / TIMED_BUCKET_NS, comm = 0;
	__u64 *count = bpf_map_lookup_elem(&timings, &bucket);

	bpf_get_current_comm(&comm, sizeof(comm));
	if (count && comm == TIMED_COMM)
		__sync_fetch_and_add(count, 1);
}

struct event_context;
static inline __attribute__((always_inline)) int untimed_event(struct event_context *context);
static inline __attribute__((always_inline)) int untimed_mmap(void *context);

/* Turns the definition into that of a wrapper, followed by the original under another name. */
#define TIMED(name, untimed, note, parameter)                                                                          \
	name(parameter)                                                                                                \
	{                                                                                                              \
		__u64 start = bpf_ktime_get_ns();                                                                      \
		int result = untimed(context);                                                                         \
		note(start);                                                                                           \
		return result;                                                                                         \
	}                                                                                                              \
	static inline __attribute__((always_inline)) int untimed(parameter)
#define on_event(parameter) TIMED(on_event, untimed_event, note_time, parameter)
#define on_event_lean(parameter) TIMED(on_event_lean, untimed_event, note_time, parameter)
#define on_event_basic(parameter) TIMED(on_event_basic, untimed_event, note_time, parameter)
#define on_mmap(parameter) TIMED(on_mmap, untimed_mmap, add_time, parameter)
