/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What all language runtimes share between BPF and the host. runtimes/runtimes.def lists them. */
#pragma once

#include "bpf/abi/lessons.h"
#include "bpf/abi/tls.h"

#include ARCH_HEADER(registers.h)

#include <linux/types.h>
#include <stdbool.h>

#define MAX_USER_FRAMES 1024
#define MAX_RUNTIME_FRAMES 1024
#define MAX_RUNTIME_PROCESSES 16384
#define RUNTIME_CODE_RANGES 4

enum runtime_kind {
#define RUNTIME(name) RUNTIME_##name,
#include "bpf/runtimes/runtimes.def"
	RUNTIME_COUNT
};

static inline __u32 usual_walkers(void)
{
	__u32 walkers = 0;

#define USUAL(name) walkers |= 1U << RUNTIME_##name;
#include "bpf/runtimes/runtimes.def"
	return walkers;
}

/* The first of the eight kinds of unwind rule that a runtime may have. */
#define RUNTIME_RULE(name) (64 + 8 * RUNTIME_##name)

static inline bool runtime_has_rule(enum runtime_kind runtime, __u8 rule_kind)
{
	return rule_kind / 8 == 8 + runtime;
}

struct record_header {
	__u32 type; /* enum record_type */
	__u32 window;
	__u64 id;
	__u64 time;
};

/* A stack's runtime frames come in runs, leaf first. A run stands in for one native frame, which its last entry names.
 */
enum runtime_tag {
	TAG_FRAME, /* a function, in a run that goes on */
	TAG_JIT_FRAME, /* a run of one */
	TAG_LABEL, /* the same, but only for anonymous code that gets no name by its address */
	/* Ends the frames that one call of an interpreter's loop is running. `code` is an address on the stack, within
	 * the loop's native frame. That tells the loop whichever piece of it is running, and whatever its name. */
	TAG_ANCHOR, /* the native walk has not reached that address */
	TAG_PLACED_ANCHOR,
	TAG_LOOP, /* the same with no address: the runtime's `place` finds the frame, and `position` is for it */
	TAG_BROKEN, /* the chain could not be followed, so its runs may hold anything */
	TAG_TOO_DEEP,
};

struct runtime_frame {
	__u64 code; /* the key of a code_record. Objects are freed and moved, so an address alone would not do. */
	__u32 position; /* within the code, as the runtime counts */
	__u16 native; /* the number of the native frame */
	__u8 runtime; /* enum runtime_kind */
	__u8 tag; /* enum runtime_tag */
};

#define NO_POSITION 0xffffffffU

/* A frame with this for its `code` says what the runtime is busy with, and its position is one of the marks. */
#define CODE_OF_MARKS 1
enum runtime_mark { MARK_COLLECTING, MARK_AWAITING_GIL, MARK_AWAITING_GVL, MARK_GENERATED, MARK_COUNT };

/* The positions of a TAG_LOOP that runtimes/loops.h places. */
enum loop_end {
	LOOP_BEGAN, /* with the run's last frame */
	LOOP_GOES_ON, /* there was no room for more */
	LOOP_NONE, /* the frames are the outermost, and C called them with no loop */
	LOOP_ELSEWHERE, /* they are the outermost, and run on the stack of a coroutine that resumed this one */
};

/* Begins a runtime's own record of a code object, which is sent before any frame that has its key. */
struct code_record {
	struct record_header header;
	__u64 key;
	__u64 layout; /* with `pid`, the key of the process */
	__u32 pid, tid;
	__u32 runtime;
	__u32 is_lasting; /* the key means the same in later windows */
};

/* A piece of the target's memory, in such a record. */
struct memory_piece {
	__u64 address;
	__u32 size, unused;
};

#include "runtime_types.h"

/* Set in a layout where addresses are not randomised, so that unrelated processes have the same. */
#define LAYOUT_IS_COMMON 1ULL

/* An entry with `pid` 0 serves the forks of all processes with that `layout`, from their first instruction, unless the
 * layout is common. */
struct runtime_process_key {
	__u64 layout; /* mm->start_stack, which a fork keeps and an exec moves */
	__u64 pid;
};

struct code_range {
	__u64 start, size;
	__u64 runtime;
};

/* Where a process's runtimes keep things. */
struct runtime_process {
	__u64 version; /* no two entries that BPF is given have the same */
	__u64 secret; /* so that no process can forge the keys of another */
	__u64 epoch_address; /* of a word that changes when code is freed, or 0 */
	__u32 pid;
	__u32 present; /* a bit for each runtime that can be walked */
	__u32 awaited; /* and for each JIT that the host has yet to attach to: code without a row is copied for it */
	__u32 rowless; /* 1 plus the JIT that steps out of all code without a row, or 0 */
	__u64 has_stubs; /* its interpreter may call through generated stubs: see stub.h */
	struct code_range ranges[RUNTIME_CODE_RANGES]; /* code that a JIT steps out of, whatever the tables say */
#define WALKER(name) struct name##_process name;
#include "bpf/runtimes/runtimes.def"
};

/* The JIT that steps out of the code at `address`, or RUNTIME_COUNT. */
static inline __attribute__((always_inline)) __u32 runtime_of_code(const struct runtime_process *process, __u64 address)
{
	for (int i = 0; i < RUNTIME_CODE_RANGES && process->ranges[i].size; i++) {
		if (address - process->ranges[i].start < process->ranges[i].size)
			return process->ranges[i].runtime;
	}
	return RUNTIME_COUNT;
}

/* What a walker remembers of a thread from one sample to the next. Threads share these, so it checks what it finds. */
struct thread_memory {
	__u64 words[3];
};

/* Whose memory a walker reads: `task` is the kernel's, and NULL for the current one. */
struct target {
	struct runtime_walk *walk;
	void *task;
};

/* All that a walker sees and writes. The verifier does not track what is in here, which keeps its work small. */
struct runtime_walk {
	__u64 hash; /* of `frames` */
	__u64 salt; /* for keys: it differs between processes */
	__u64 layout, thread_pointer;
	struct leaf_registers leaf;
	__u64 anchor; /* one that is still to be placed, at the native frame `native` or above */
	__u64 epoch; /* 1 plus the word at the epoch_address, or 0 until that is read */
	__u64 term;
	struct lesson lesson;
	__u32 window, pid, tid, wants_lines;
	__u32 depth; /* of the native walk so far */
	__u32 native, count;
	__u32 ring_was_full, is_urgent;
	__u32 caller_is_generated; /* a JIT knows that the next frame is its own too */
	__u32 met_unnamed_code; /* so the time of the sample matters */
	struct runtime_process process;
	__u64 stack_pointers[MAX_USER_FRAMES];
	struct runtime_frame frames[MAX_RUNTIME_FRAMES];
#define WALKER(name) struct name##_walk name;
#include "bpf/runtimes/runtimes.def"
};
