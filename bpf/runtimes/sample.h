/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The runtimes' part in a sample: BPF's side of walker.h, and the pass over their chains of frames. */
#pragma once

#include "bpf/core/count.h"
#include "bpf/unwind/reader.h"

#include ARCH_HEADER(task.h)

/* Enough for a walker to search for its thread, pass over frames that do not fit, and place every anchor. */
#define MOST_CHAIN_STEPS 32768

INLINE bool target_read(const struct target *target, bool is_current, void *to, __u32 size, __u64 address)
{
	return !(is_current ? bpf_probe_read_user(to, size, (void *)address)
			    : bpf_copy_from_user_task(to, size, (void *)address, target->task, 0));
}

INLINE __u64 code_id(const struct runtime_walk *walk, __u64 key)
{
	return finish_id(mix(key, walk->window));
}

INLINE bool code_is_known(struct runtime_walk *walk, __u64 key)
{
	return is_known(code_id(walk, key));
}

/* The host reads a lasting object from the target, so it is woken for a new one: the target may be about to exit. */
INLINE void code_send(struct runtime_walk *walk, struct code_record *record, __u64 size)
{
	record->header = (struct record_header){ RECORD_CODE, walk->window, code_id(walk, record->key) };
	record->layout = walk->layout;
	record->pid = walk->pid;
	record->tid = walk->tid;
	if (!send_once(&record->header, size, false)) {
		walk->ring_was_full = true;
	} else if (record->is_lasting && !is_known(record->key)) {
		mark_known(record->key);
		walk->is_urgent = true;
	}
}

INLINE struct thread_memory *thread_memory_of(const struct runtime_walk *walk)
{
	__u32 slot = walk->tid % REMEMBERED_THREADS;

	return bpf_map_lookup_elem(&thread_memories, &slot);
}

INLINE __u64 walker_clock(void)
{
	return bpf_ktime_get_ns();
}

INLINE bool lesson_find(struct runtime_walk *walk, enum runtime_kind runtime, __u64 key,
			const struct unwind_state *state)
{
	__u32 slot = key % LESSON_SLOTS;
	const struct lesson *lesson = bpf_map_lookup_elem(&lessons, &slot);

	if (!lesson)
		return false;
	walk->lesson = *lesson;
	return walk->lesson.seal == lesson_seal(&walk->lesson, key);
}

#define WALKER_IS_LIVE true
#define WALKER_IS_LOADED(name) (LOADED_WALKERS >> RUNTIME_##name & 1)

#include "bpf/runtimes/walker.h"

/* True if the host must read the live process to finish a copy of this stack. */
INLINE bool has_jit(const struct runtime_walk *walk)
{
	__u32 jits = 0;

#define JIT(name) jits |= 1U << RUNTIME_##name;
#include "bpf/runtimes/runtimes.def"
	return walk->process.present & jits;
}

/* A process that has no runtime costs one look-up. */
VERIFIED_ONCE int begin_runtimes(struct walk *walk, __u64 thread_pointer)
{
	if (!walk)
		return 0;
	struct runtime_walk *into = &walk->runtimes;
	struct runtime_process_key key = { walk->user.layout };
	const struct runtime_process *process = settings.runtimes ? bpf_map_lookup_elem(&runtimes, &key) : NULL;

	into->count = into->ring_was_full = into->is_urgent = into->met_unnamed_code = 0;
	key.pid = walk->user.pid;
	if (process && process->pid != key.pid)
		process = bpf_map_lookup_elem(&runtimes, &key) ?: key.layout & LAYOUT_IS_COMMON ? NULL : process;
	if (!process) {
		into->process.present = into->process.awaited = 0;
		return 0;
	}
	if (into->process.version != process->version)
		bpf_probe_read_kernel(&into->process, sizeof(into->process), process);
	into->process.present = process->present;
	into->process.awaited = process->awaited;
	into->hash = into->epoch = into->native = 0;
	into->salt = runtime_salt(&into->process, key.pid);
	into->thread_pointer = thread_pointer;
	leaf_registers_of(&into->leaf, &walk->registers);
	into->window = walk->user.header.window;
	into->layout = key.layout;
	into->pid = key.pid;
	into->tid = walk->user.tid;
	into->wants_lines = settings.lines;
	return 0;
}

#define CHAIN(name)                                                                                                    \
	static long name##_step_current(__u32 round, const struct target *target)                                      \
	{                                                                                                              \
		return name##_step(target, true);                                                                      \
	}                                                                                                              \
	static long name##_step_sleeper(__u32 round, const struct target *target)                                      \
	{                                                                                                              \
		return name##_step(target, false);                                                                     \
	}                                                                                                              \
	REPEATABLE(name##_step_current, WALKER_IS_LOADED(name), &(struct target){ &walk->runtimes })
#include "bpf/runtimes/runtimes.def"

INLINE void walk_chains(struct runtime_walk *walk, struct task_struct *task, bool is_current)
{
	struct target target = { walk, task };

#define CHAIN(name)                                                                                                    \
	if (WALKER_IS_LOADED(name) && walk->process.present >> RUNTIME_##name & 1) {                                   \
		walk->anchor = walk->native = 0;                                                                       \
		name##_begin(walk);                                                                                    \
		if (is_current)                                                                                        \
			REPEAT(MOST_CHAIN_STEPS, name##_step_current, &target);                                        \
		else                                                                                                   \
			bpf_loop(MOST_CHAIN_STEPS, name##_step_sleeper, &target, 0);                                   \
	}
#include "bpf/runtimes/runtimes.def"
}

VERIFIED_ONCE int walk_current_chains(struct runtime_walk *walk)
{
	if (walk)
		walk_chains(walk, NULL, true);
	return 0;
}

/* Puts the runtimes' frames after the native ones, where they are sent from. */
VERIFIED_ONCE int append_runtime_frames(struct walk *walk)
{
	if (!walk)
		return 0;
	__u64 depth = walk->user.depth, count = walk->runtimes.count;

	OPAQUE(depth);
	OPAQUE(count);
	if (depth > MAX_USER_FRAMES || count > MAX_RUNTIME_FRAMES)
		return 0;
	bpf_probe_read_kernel(&walk->user.words[depth], count * sizeof(struct runtime_frame), walk->runtimes.frames);
	walk->user.runtime_frames = count;
	return 0;
}

/* Adds the runtimes' frames to walk->user, and to its ID. False if the ring was full. */
INLINE bool finish_runtimes(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct user_stack_record *user = &walk->user;

	user->epoch = 0;
	if (!walk->runtimes.process.present)
		return true;
	if (user->end == WALK_NOT_LOADED && walk->runtimes.process.epoch_address)
		user->epoch = 1 + target_word(&(struct target){ NULL, task }, is_current,
					      walk->runtimes.process.epoch_address);
	walk->runtimes.depth = user->depth;
	if (is_current)
		walk_current_chains(&walk->runtimes);
	else
		walk_chains(&walk->runtimes, task, false);
	/* A copied stack's pages have gone under its ID, which is unique anyway. */
	if (user->end != WALK_NOT_LOADED)
		user->header.id = finish_id(mix(user->header.id, walk->runtimes.hash));
	append_runtime_frames(walk);
	return !walk->runtimes.ring_was_full;
}
