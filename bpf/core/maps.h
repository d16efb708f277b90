/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The maps and globals. User space sets the sizes from the machine: see sources/bpf/limits.h. */
#pragma once

#include "bpf/abi/held.h"
#include "bpf/core/kernel.h"

#define RULE_CACHE_BITS 11
#define REMEMBERED_THREADS 8192

/* The part of the target's memory that was read last, which ends with its page. */
struct stack_reader {
	__u64 low, size;
	__u8 bytes[COPY_PAGE + 8];
};

struct cached_rule {
	__u64 tag;
	struct unwind_rule rule;
	struct quick_rule quick;
};

/* The scratch of one sample. A sampling interrupt can land inside another program, so each kind of program has its
 * own on each CPU. Fields that every sample touches come first. */
struct walk {
	__u64 busy; /* only uprobe programs need it: they can be preempted */
	__u64 hash;
	__u64 copy_next, copy_top;
	__u64 stack_top; /* above copy_top if the copy leaves out the middle of the stack */
	__u64 copy_debt, copy_time;
	__u64 events_left, picked_event;
	__u32 top_is_known, by_frame_pointer, new_generation;
	struct count_key key;
	struct thread_record thread;
	struct unwind_registers registers;
	struct user_stack_record user;
	struct kernel_stack_record kernel;
	struct stack_reader reader;
	struct cached_rule rules[1 << RULE_CACHE_BITS];
	struct runtime_walk runtimes;
	struct copy_pieces pieces;
};

/* A thread that is off the CPU. */
struct wait {
	__u64 since; /* its time is counted up to here; 0 while it runs */
	__u64 began;
	__u64 waker; /* from sched_waking to sched_wakeup */
	struct count_key key;
};

/* The last call of an allocator that may pass the request on to malloc. */
struct outer_allocation {
	__u64 sp, return_address, size;
};

#define MAP(name, kind, key_type, value_type, entries, flags)                                                          \
	DEFINED_ONCE struct {                                                                                          \
		__uint(type, BPF_MAP_TYPE_##kind);                                                                     \
		__uint(key_size, sizeof(key_type));                                                                    \
		__uint(value_size, sizeof(value_type));                                                                \
		__uint(max_entries, entries);                                                                          \
		__uint(map_flags, flags);                                                                              \
	} name SEC(".maps")

DEFINED_ONCE const volatile struct settings settings;
DEFINED_ONCE struct control control;

DEFINED_ONCE struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

MAP(counts_even, HASH, struct count_key, struct count_value, 1, 0);
MAP(counts_odd, HASH, struct count_key, struct count_value, 1, 0);
MAP(totals, ARRAY, __u32, struct cpu_totals, 1, BPF_F_MMAPABLE);
MAP(walks, ARRAY, __u32, struct walk, 1, 0);
/* IDs that were sent, each in the slot that its low bits pick. A collision only sends one again. */
MAP(known, ARRAY, __u32, __u64, 1, 0);

/* One bit for each PID, as flametap's namespace sees it. */
MAP(target_pids, ARRAY, __u32, __u64, MAX_PID / 64, BPF_F_MMAPABLE);
MAP(target_threads, HASH, __u32, __u8, 1, 0);

MAP(generations, HASH, __u32, struct generation, 1, 0);
/* How many of its keys leave each remainder. A 0 here spares a look-up, which costs several times as much. */
#define GENERATION_TALLIES 4096
DEFINED_ONCE __u32 generation_tallies[GENERATION_TALLIES];
MAP(spaces, HASH, struct space_key, struct space_page, 1, BPF_F_NO_PREALLOC);

struct chunk_map {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
	__uint(max_entries, 1);
	__uint(map_flags, BPF_F_MMAPABLE | BPF_F_INNER_MAP);
};

DEFINED_ONCE struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 256);
	__array(values, struct chunk_map);
} chunks SEC(".maps");

MAP(runtimes, HASH, struct runtime_process_key, struct runtime_process, MAX_RUNTIME_PROCESSES, BPF_F_NO_PREALLOC);
MAP(lessons, ARRAY, __u32, struct lesson, LESSON_SLOTS, 0);
MAP(thread_memories, ARRAY, __u32, struct thread_memory, REMEMBERED_THREADS, 0);

/* Verifying a runtime's walker takes time, so most are left out until one is needed. The host then loads the programs
 * again, on the same maps, and each of the first ones hands over to its successor. */
MAP(event_successor, PROG_ARRAY, __u32, __u32, 1, 0);
MAP(switch_successor, PROG_ARRAY, __u32, __u32, 1, 0);
MAP(waking_successor, PROG_ARRAY, __u32, __u32, 1, 0);
MAP(allocator_successor, PROG_ARRAY, __u32, __u32, 1, 0);
MAP(probe_successor, PROG_ARRAY, __u32, __u32, 1, 0);

INLINE void hand_over(void *context, void *successor)
{
	if (!settings.is_successor)
		bpf_tail_call(context, successor, 0);
}

INLINE struct walk *walk_of_cpu(__u32 which)
{
	__u32 index = bpf_get_smp_processor_id() * settings.walks_per_cpu + which;

	return bpf_map_lookup_elem(&walks, &index);
}

MAP(waits, HASH, __u32, struct wait, 1, 0);
MAP(probes, ARRAY, __u32, struct probe_totals, 1, BPF_F_MMAPABLE);
MAP(outer_allocations, LRU_HASH, __u32, struct outer_allocation, 1, 0);
MAP(allocator_calls, HASH, __u32, struct allocator_call, 1, BPF_F_NO_PREALLOC);
MAP(held_blocks, HASH, struct held_key, struct held_block, 1, BPF_F_NO_PREALLOC);
