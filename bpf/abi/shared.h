/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The types that BPF and user space share. */
#pragma once

#include "bpf/abi/unwind.h"

#define MAX_KERNEL_FRAMES 127 /* the kernel's own limit, kernel.perf_event_max_stack */
#define MAX_PID (1 << 22)
#define MAX_PROBES 256
#define PROBE_WALKS 8
#define COMM_SIZE 16
#define COPY_PAGE ARCH_SMALLEST_PAGE
#define MAX_COPY_PAGES 256

enum target_kind { TARGET_ALL, TARGET_PIDS, TARGET_CGROUP };
enum unwind_way { WAY_AUTO, WAY_FRAME_POINTER, WAY_COPY };

/* Fixed before loading, so that the verifier drops the code that a recording does not use. */
struct settings {
	__u64 seed;
	__u64 cgroup_id;
	__u64 min_wait;
	__u64 copy_burst; /* bytes */
	__u64 period; /* the weight of every sample, or 0 where the kernel varies it to keep a frequency */
	__u32 command_pid;
	__u32 ring_size;
	__u32 walks_per_cpu, first_wait_walk, first_probe_walk, sweep_walk;
	__u32 known_mask;
	__u32 held_limit;
	__u32 runtimes; /* a bit for each whose walker may run */
	__u8 target; /* enum target_kind */
	__u8 way; /* enum unwind_way */
	__u8 nested; /* flametap is not in the initial PID namespace */
	__u8 is_successor;
	__u8 follow_forks, filter_threads, idle;
	__u8 user_only, kernel_only, timeline, lines, titles, wakers;
};

/* The recording is cut into windows. A window's number salts its IDs, and its lowest bit picks the side of each
 * double-buffered map, so user space reads one side while BPF writes the other. */
struct control {
	__u32 window;
	__u32 unused;
	/* The programs keep to the end themselves, however busy user space is. It is 0 before the start and after a
	 * stop. */
	__u64 start_time, end_time;
	/* For the task iterator. */
	__u64 sweep_time;
	__u32 sweep_ends_waits;
	/* Set by the program that looks at flametap itself. */
	__u32 namespace_level;
	__u64 namespace_address;
	__u64 held_blocks; /* how many the map has */
	__u64 registers_offset; /* of a task's user registers in its kernel stack, for the basic sampler */
};

enum count_kind {
	COUNT_EVENT,
	COUNT_BLOCKED,
	COUNT_UNINTERRUPTIBLE,
	COUNT_RUNNABLE,
	COUNT_WOKEN, /* runnable, as the last part of a wait that began as one of the first two */
	COUNT_CALL,
	COUNT_BYTES,
	COUNT_HELD,
	COUNT_KINDS
};

#define MOMENT_SHIFT 16 /* 66 microseconds */
/* Waits and calls can be too many to keep so far apart, so theirs are rounded down to a multiple of this. */
#define COARSE_MOMENTS 16

/* An ID of 0 means that there is no such stack. */
struct count_key {
	__u64 thread, kernel_stack, user_stack;
	__u64 waker; /* for a wait, with --wakers */
	__u16 kind; /* enum count_kind */
	__u16 probe; /* for COUNT_CALL */
	/* Generated code changes under its address, so a stack that may have some is counted by the time, shifted right
	 * by MOMENT_SHIFT. Otherwise this is 0. */
	__u32 moment;
};

/* One thing to count. */
struct amount {
	__u64 count; /* 1, or 0 for part of a wait that goes on */
	__u64 weight; /* nanoseconds, events or bytes */
	__u64 length; /* of the whole wait, or of the allocation */
};

#define ALLOCATION_SCALE 1024

struct count_value {
	__u64 count, weight, squares;
	union {
		__u64 longest;
		__u64 allocations; /* times ALLOCATION_SCALE */
	};
};

struct total {
	__u64 count, weight;
};

/* Everything that is not in a stack. User space zeroes a side when it has read it. */
struct side_totals {
	__u64 active; /* programs that are now writing to this side */
	__u64 taken; /* events and waits */
	__u64 untracked_waits; /* begun when the map of waits was full */
	__u64 probe_hits;
	__u64 tokenless; /* samples of processes for which the map of generations had no room */
	__u64 lost_holdings; /* records that found the ring full */
	struct total outside, short_waits;
	struct total unheld, unreturned; /* allocations that found a map full, or whose result was not seen */
	struct total lost[COUNT_KINDS];
} __attribute__((aligned(64)));

/* Where a sample lands that falls due while a program for waits runs. */
enum overhead_place { OVERHEAD_ELSEWHERE, OVERHEAD_IN_SWITCH, OVERHEAD_IN_WAKER, OVERHEAD_PLACES };

struct cpu_totals {
	struct side_totals sides[2];
	__u64 overhead[OVERHEAD_PLACES]; /* nanoseconds in those programs, since the start */
	__u64 overhead_began, overhead_place; /* of the one that is running */
};

/* What a uprobe is for. Its cookie is the role, the argument's register and its number, as PROBE_COOKIE packs them. */
enum probe_role {
	PROBE_COUNT,
	PROBE_COUNT_WORD,
	PROBE_COUNT_INT,
	PROBE_MALLOC,
	PROBE_CALLOC,
	PROBE_OUTER_ALLOCATOR, /* this and the next two may pass a request on to malloc */
	PROBE_REALLOC,
	PROBE_POSIX_MEMALIGN,
	/* The rest are for --leaks. */
	PROBE_MMAP,
	PROBE_MREMAP,
	PROBE_MUNMAP,
	PROBE_FREE,
	PROBE_RETURN, /* the "argument" is the result */
	PROBE_DEPARTURE,
};
#define PROBE_COOKIE(role, reg, number) ((__u64)(role) << 40 | (__u64)(reg) << 32 | (number))
/* An allocator has no number. Under --leaks, the registers of two more arguments are in its place. */
#define PROBE_THIRD(cookie) ((__u8)(cookie))
#define PROBE_FOURTH(cookie) ((__u8)((cookie) >> 8))

/* Sums are kept in 32-bit limbs, lowest first, so that atomic additions cannot overflow. */
struct probe_totals {
	__u64 calls;
	__s64 sum[2];
	__u64 squares[4];
	__u64 buckets[64];
};

/* Changes whenever a process's executable mappings may have. */
struct generation {
	__u64 start_time, exec_count, executable_pages;
	__u64 token;
};

#define CHUNK_NOT_LOADED 0
#define CHUNK_NO_TABLE 1 /* generated code, which is taken to keep frames */
#define CHUNK_UNREAD 2 /* a file that was out of reach */
#define SPACE_PAGE_MAPPINGS 16
#define MAX_SPACE_PAGES 256

/* Where a table is: a chunk is an array of 8-byte words that holds the rules, rows and stripes of several files. */
struct table_place {
	__u32 chunk;
	__u32 rules_at, rows_at;
	__u32 row_count, stripe_shift;
};

struct code_mapping {
	__u64 start;
	__u32 size, offset;
	struct table_place table;
};

struct space_key {
	__u32 pid, page;
};

/* A process's file mappings between two addresses, valid for one token. */
struct space_page {
	__u64 token;
	__u64 low, high;
	struct code_mapping mappings[SPACE_PAGE_MAPPINGS]; /* unused ones have size 0 */
};

enum record_type {
	RECORD_THREAD,
	RECORD_KERNEL_STACK,
	RECORD_USER_STACK,
	RECORD_PAGE,
	RECORD_COUNT,
	RECORD_CODE,
	RECORD_MOVE,
	RECORD_PIECE,
	RECORD_WAKER,
	RECORD_HOLDING
};

/* The start of a command line. It is all zeros if there is none. */
struct title {
	char text[255]; /* arguments, each with its NUL */
	__u8 is_one_string; /* so that what follows the first NUL is no part of it */
};

struct thread_record {
	struct record_header header;
	__u64 cgroup_id;
	__u32 pid, tid;
	char name[COMM_SIZE], process[COMM_SIZE];
	struct title title; /* sent only with --titles */
};

/* Whoever ended a wait. One that is no target has only a name and a kernel stack. */
struct waker_record {
	struct record_header header;
	struct count_key key;
	char name[COMM_SIZE];
};

/* Stack records are sent at their real length. Frames go leaf first. */
struct kernel_stack_record {
	struct record_header header;
	__u64 frames[MAX_KERNEL_FRAMES];
};

struct user_stack_record {
	struct record_header header;
	__u64 token, layout;
	__u64 epoch; /* for a copy: 1 plus the word at the runtimes' epoch_address, or 0 */
	__u64 breed; /* or 0. Once user space marks this ID as known, it is not woken for such a new process. */
	__u32 pid, tid;
	__u32 kernel_pid; /* in the initial namespace: the key of its generation */
	__u32 mount_namespace;
	__u32 end; /* enum walk_end; WALK_NOT_LOADED if pages were sent, and the walk goes on from `state` */
	__u32 depth;
	__u32 runtime_frames; /* these follow the `depth` addresses */
	__u32 root_mount; /* the ID of the mount that its root is in. Like the namespace, it may be 0. */
	/* For a copy: the code from the byte before the pc, and that before the address on top of the stack. */
	struct {
		__u64 address, words[3];
	} code[2];
	struct unwind_state state;
	__u64 words[MAX_USER_FRAMES + MAX_RUNTIME_FRAMES * sizeof(struct runtime_frame) / 8];
};

/* Part of a copied stack. Pages come in rising order, before the stack record with their ID. Between them
 * may come pieces of other memory that the walk could need. */
struct page_record {
	struct record_header header;
	__u64 address;
	__u64 size;
	__u8 bytes[COPY_PAGE];
};

/* A process has moved code with mremap, of which perf writes no record. */
struct move_record {
	struct record_header header;
	__u64 pid;
};

struct count_record {
	struct record_header header;
	struct count_key key;
	struct amount amount;
};
