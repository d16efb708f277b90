/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a runtime's walker is written against. It compiles for BPF and for the host, where walkers finish copied stacks
 * and are fuzzed.
 *
 * The includer first defines
 *	bool target_read(const struct target *, bool is_current, void *to, __u32 size, __u64 address);
 * which zeroes `to` if it fails, and
 *	bool code_is_known(struct runtime_walk *, __u64 key);
 *	void code_send(struct runtime_walk *, struct code_record *, __u64 size);
 *	struct thread_memory *thread_memory_of(const struct runtime_walk *);
 *	__u64 walker_clock(void);
 *	bool lesson_find(struct runtime_walk *, enum runtime_kind, __u64 key, const struct unwind_state *);
 * which sets walk->lesson, and WALKER_IS_LIVE, which is false where memory has changed since the sample.
 * `is_current` is a constant wherever these are inlined: only a sleepable program may read another task. */
#pragma once

#include "bpf/core/ids.h"
#include "bpf/unwind/step.h"

/* For the start of a VERIFIED_ONCE function. Linux 6.1 verifies those even if nothing calls them. */
#define MAY_RUN(name, walk) (WALKER_IS_LOADED(name) && (walk))

/* Calls `step` until it returns 1. The verifier looks at it once. */
INLINE void walker_loop(__u32 most, long (*step)(__u32 round, const struct target *), struct target *target)
{
#ifdef __bpf__
	bpf_loop(most, step, target, 0);
#else
	for (__u32 round = 0; round < most && !step(round, target); round++)
		;
#endif
}

/* 0 if it cannot be read. */
INLINE __u64 target_word(const struct target *target, bool is_current, __u64 address)
{
	__u64 word;

	target_read(target, is_current, &word, sizeof(word), address);
	return word;
}

/* An object may be shorter than `size`, which is a power of two, and the page after it absent. */
INLINE void target_read_piece(const struct target *target, bool is_current, struct memory_piece *piece, void *to,
			      __u64 size, __u64 address)
{
	__u64 in_page = ARCH_SMALLEST_PAGE - address % ARCH_SMALLEST_PAGE;

	piece->address = address;
	piece->size = size;
	if (target_read(target, is_current, to, size, address))
		return;
	in_page = in_page < size ? in_page : 0;
	OPAQUE(in_page);
	piece->size = target_read(target, is_current, to, in_page & (size - 1), address) ? in_page : 0;
}

INLINE __u64 runtime_salt(const struct runtime_process *process, __u32 pid)
{
	return mix(process->secret, pid);
}

/* These three are for a JIT's step, which BPF takes for the current task alone. */

INLINE bool runtime_read(struct runtime_walk *walk, void *to, __u32 size, __u64 address)
{
	return target_read(&(struct target){ walk }, true, to, size, address);
}

INLINE __u64 runtime_word(struct runtime_walk *walk, __u64 address)
{
	return target_word(&(struct target){ walk }, true, address);
}

INLINE __u64 runtime_epoch(struct runtime_walk *walk)
{
	if (!walk->epoch)
		walk->epoch = 1 + runtime_word(walk, walk->process.epoch_address);
	return walk->epoch;
}

/* True while there is room for a frame, its anchor and a last word. */
INLINE bool runtime_has_room(const struct runtime_walk *walk)
{
	return walk->count + 3 <= MAX_RUNTIME_FRAMES;
}

INLINE void runtime_push(struct runtime_walk *walk, enum runtime_kind runtime, enum runtime_tag tag, __u64 code,
			 __u32 position)
{
	__u64 at = walk->count;
	__u16 native = tag == TAG_JIT_FRAME || tag == TAG_LABEL ? walk->depth - 1 : walk->native;

	OPAQUE(at);
	if (at >= MAX_RUNTIME_FRAMES)
		return;
	walk->frames[at] = (struct runtime_frame){ code, position, native, runtime, tag };
	walk->count = at + 1;
	/* An anchor's address differs between threads. */
	walk->hash = mix(walk->hash + ((__u64)position << 32 | native << 8 | tag), tag == TAG_ANCHOR ? 0 : code);
}

/* For a chain's walk: whether the sample interrupted code that a JIT's step has left. */
INLINE bool runtime_is_in_generated_code(const struct runtime_walk *walk)
{
	return walk->count && walk->frames[0].tag == TAG_JIT_FRAME && !walk->frames[0].native;
}

/* The entries that a frame, the end of its run and the next function may take. */
#define LOOP_ROOM 4

/* For runs that end in an enum loop_end. If the last has just ended, an empty one says that more were to come. */
INLINE void runtime_end_too_deep(struct runtime_walk *walk, enum runtime_kind runtime)
{
	runtime_push(walk, runtime, TAG_LOOP, 0, LOOP_GOES_ON);
	runtime_push(walk, runtime, TAG_TOO_DEEP, 0, 0);
}

/* Looks at one more native frame for walk->anchor, and clears that once it has ended the run. */
INLINE void runtime_place_anchor(struct runtime_walk *walk, enum runtime_kind runtime)
{
	__u64 at = walk->native;
	bool is_last = at + 1 >= walk->depth;

	/* After the sum, from which Linux 6.12 would learn bounds that make it forget others. */
	OPAQUE(at);
	at %= MAX_USER_FRAMES;
	if (is_last) {
		runtime_push(walk, runtime, TAG_ANCHOR, walk->anchor, 0);
		walk->anchor = 0;
	} else if (walk->anchor >= walk->stack_pointers[at] && walk->anchor < walk->stack_pointers[at + 1]) {
		runtime_push(walk, runtime, TAG_PLACED_ANCHOR, 0, 0);
		walk->anchor = 0;
	} else {
		walk->native++;
	}
}

#include "bpf/runtimes/lesson.h"

#include ARCH_HEADER(tls.h)

#include "runtime_walkers.h"

/* Steps out of a JIT's frame, which is the last of the native ones. In BPF, WALK_NOT_LOADED leaves that to the host,
 * with `state` and the runtime frames as they were. */
INLINE enum walk_end runtime_unwind(__u32 runtime, struct runtime_walk *walk, struct unwind_state *state,
				    struct stack_reader *reader)
{
#define JIT(name)                                                                                                      \
	if (WALKER_IS_LOADED(name) && runtime == RUNTIME_##name)                                                       \
		return name##_unwind(walk, state, reader);
#include "bpf/runtimes/runtimes.def"
	return WALK_NOT_LOADED;
}
