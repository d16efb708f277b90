/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over a thread's CPython frames, which follows the native walk. python_types.h describes its words. */
#pragma once

#include "bpf/arch/x86_64/task.h"
#include "bpf/runtimes/python/code.h"
#include "bpf/runtimes/python/thread.h"

#define PYTHON_MOST_SKIPPED 4096
#define PYTHON_MOST_STEPS (PYTHON_MOST_SEARCHED + PYTHON_MOST_SKIPPED + 2 * MAX_USER_FRAMES + 2 * MAX_EXTRA_WORDS)

INLINE void python_push(struct walk *walk, __u64 word, __u64 hashed)
{
	struct user_stack_record *user = &walk->user;
	__u64 at = user->depth + user->extra;

	OPAQUE(at);
	if (at >= MAX_USER_FRAMES + MAX_EXTRA_WORDS || user->extra >= MAX_EXTRA_WORDS)
		return;
	user->words[at] = word;
	user->extra++;
	walk->hash = mix(walk->hash, hashed);
}

/* Looks at one more native frame for the anchor. Its address differs between threads, so stays out of the hash. */
INLINE void python_place_anchor(struct walk *walk)
{
	struct python_walk *python = &walk->python;
	__u64 at = python->native;
	bool is_last = at + 1 >= walk->user.depth;

	/* After the sum, from which Linux 6.12 would learn bounds that make it forget others. */
	OPAQUE(at);
	at %= MAX_USER_FRAMES;
	if (is_last) {
		python_push(walk, PYTHON_ANCHOR | (python->anchor & (PYTHON_ANCHOR_PLACED - 1)), PYTHON_ANCHOR);
		python->anchor = 0;
	} else if (python->anchor >= walk->stack_pointers[at] && python->anchor < walk->stack_pointers[at + 1]) {
		python_push(walk, PYTHON_ANCHOR | PYTHON_ANCHOR_PLACED | at, at);
		python->anchor = 0;
	} else {
		python->native++;
	}
}

INLINE __u64 python_instruction(const struct python_reader *reader, bool is_current, const __u8 *bytes, __u64 code)
{
	struct python_walk *python = &reader->walk->python;
	const struct python_offsets *at = &python->process.layout.at;
	__u64 first = code + at->code_instructions;

	if (!settings.lines)
		return PYTHON_NO_INSTRUCTION;
	/* The copies follow their count. */
	if (at->code_copies)
		first = python_word(reader, is_current,
				    python_word(reader, is_current, code + at->code_copies) + 8 +
					    8ULL * (__u32)python_field(bytes, at->frame_copy));
	__u64 number = (python_field(bytes, at->frame_instruction) - first) / 2;
	return number < PYTHON_NO_INSTRUCTION ? number : PYTHON_NO_INSTRUCTION;
}

/* A thread's frames lie side by side, each below the one it called, so one read brings in many. A generator's frame
 * and an entry frame lie elsewhere, and are read alone. */
INLINE const __u8 *python_read_frame(const struct python_reader *reader, bool is_current, __u64 frame)
{
	struct python_walk *python = &reader->walk->python;
	/* Only a free-threaded build's frames are sure to have the last word. */
	__u64 size = PYTHON_FRAME_BYTES - (python->process.layout.at.frame_copy ? 0 : 8);

	if (frame - python->batch_start >= python->batch_size) {
		__u64 below = frame % COPY_PAGE < PYTHON_BATCH ? frame % COPY_PAGE : PYTHON_BATCH - 8;

		if (python->last_frame - frame >= PYTHON_BATCH)
			below = 0;
		OPAQUE(below);
		OPAQUE(size);
		below %= PYTHON_BATCH;
		python->batch_start = frame - below;
		python->batch_size = below + 1;
		if (!python_read(reader, is_current, python->batch, below + size % PYTHON_BUFFER, frame - below))
			return NULL;
	}
	python->last_frame = frame;
	return python->batch + (frame - python->batch_start) % PYTHON_BATCH;
}

/* From 3.12 on, an entry frame is a dummy on the C stack. In 3.11 it is a real one, and its _PyCFrame is there. */
INLINE bool python_take_frame(const struct python_reader *reader, bool is_current)
{
	struct python_walk *python = &reader->walk->python;
	const struct python_layout *layout = &python->process.layout;
	__u64 frame = python->frame;
	const __u8 *bytes = python_read_frame(reader, is_current, frame);

	if (!bytes)
		return false;
	bool is_entry = bytes[layout->at.frame_entry % PYTHON_BUFFER] >= layout->entry_mark;
	python->frame = python_field(bytes, layout->at.frame_previous);
	if (is_entry && layout->minor > 11) {
		python->anchor = frame;
		return true;
	}
	/* From 3.14 on, the low bits are a tag. */
	__u64 code = python_field(bytes, layout->at.frame_code) & ~7ULL;
	if (reader->walk->user.extra + 3 > MAX_EXTRA_WORDS) {
		/* The frames so far still need their anchor. */
		if (++python->skipped > PYTHON_MOST_SKIPPED)
			return false;
	} else if (python_identify(reader, is_current, code)) {
		__u64 word = python->key | python_instruction(reader, is_current, bytes, code);

		python_push(reader->walk, word, word);
	} else {
		return false;
	}
	if (is_entry) {
		python->anchor = python->cframe;
		python->cframe = python_word(reader, is_current, python->cframe + layout->cframe_previous);
	}
	/* Every chain ends in an entry frame, unless we have caught it while it changes. */
	return python->frame || python->anchor;
}

/* All state is in the walk, where the verifier does not track it, so one pass over this serves for every round. */
INLINE long python_step(const struct python_reader *reader, bool is_current)
{
	struct walk *walk = reader->walk;
	struct python_walk *python = &walk->python;

	if (python->anchor) {
		python_place_anchor(walk);
		python->is_cut = python->skipped || (python->frame && walk->user.extra + 3 > MAX_EXTRA_WORDS);
	} else if (python->is_cut) {
		python_push(walk, PYTHON_WORD_TOO_DEEP, PYTHON_WORD_TOO_DEEP);
		return 1;
	} else if (!python->frame) {
		return python_find_frames(reader, is_current);
	} else if (!python_take_frame(reader, is_current)) {
		python_push(walk, PYTHON_WORD_BROKEN, PYTHON_WORD_BROKEN);
		python->broken = true;
		return 1;
	}
	return 0;
}

static long python_step_current(__u32 round, const struct python_reader *reader)
{
	return python_step(reader, true);
}

static long python_step_sleeper(__u32 round, const struct python_reader *reader)
{
	return python_step(reader, false);
}

/* A process that is not Python costs one look-up. */
VERIFIED_ONCE int python_begin(struct walk *walk, __u64 thread_id)
{
	if (!walk)
		return 0;
	struct python_walk *python = &walk->python;
	struct python_process_key key = { walk->user.layout };
	const struct python_process *process = bpf_map_lookup_elem(&pythons, &key);

	if (!process)
		return 0;
	key.pid = walk->user.pid;
	if (process->pid != key.pid)
		process = bpf_map_lookup_elem(&pythons, &key) ?: process;
	python->process = *process;
	python->record.snapshot.layout = process->layout;
	python->thread_id = thread_id;
	python->salt = mix(mix(first_hash(walk->user.header.window, RECORD_PYTHON_CODE), key.layout), key.pid);
	python->record.header = (struct record_header){ RECORD_PYTHON_CODE, walk->user.header.window };
	python->record.tid = walk->user.tid;
	python->frame = python->anchor = python->code = python->file = python->last_frame = python->batch_size = 0;
	python->ring_was_full = python->broken = python->is_cut = false;
	python->skipped = 0;
	python->stage = PYTHON_BEGUN;
	python->memory = walk->user.tid % PYTHON_REMEMBERED_THREADS;
	return 1;
}

VERIFIED_ONCE int python_walk_current(struct walk *walk)
{
	struct python_reader reader = { walk };

	if (walk)
		bpf_loop(PYTHON_MOST_STEPS, python_step_current, &reader, 0);
	return 0;
}

/* Adds the words to walk->user, and to its ID. False if the ring was full. */
INLINE bool take_python_stack(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct user_stack_record *user = &walk->user;
	struct python_reader reader = { walk, task };

	/* pthread_self(), which is CPython's thread ID, in glibc and in musl. */
	if (!python_begin(walk, thread_pointer(task)))
		return true;
	walk->hash = user->header.id;
	if (is_current)
		python_walk_current(walk);
	else
		bpf_loop(PYTHON_MOST_STEPS, python_step_sleeper, &reader, 0);
	if (walk->python.broken)
		python_forget_thread(&walk->python);
	/* A copied stack's pages have gone under its ID, which is unique anyway. */
	if (user->end != WALK_NOT_LOADED)
		user->header.id = finish_id(walk->hash);
	return !walk->python.ring_was_full;
}
