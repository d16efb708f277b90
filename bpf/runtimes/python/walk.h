/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over a thread's CPython frames. From 3.11 on, each call of the eval loop links a struct on the C stack into
 * the chain, which is its anchor. Before, each frame has a call to itself. A frame's position is the number of its
 * instruction. */
#pragma once

#include "bpf/runtimes/python/busy.h"
#include "bpf/runtimes/python/code.h"
#include "bpf/runtimes/python/thread.h"

#define PYTHON_MOST_SKIPPED 4096
#define PYTHON_STATE_BYTES 1024

INLINE __u32 python_instruction(const struct target *target, bool is_current, const __u8 *bytes, __u64 code)
{
	const struct python_offsets *at = &target->walk->process.python.layout.at;
	__u64 first = code + at->code_instructions;

	if (!target->walk->wants_lines)
		return NO_POSITION;
	/* It is -1 until the first has begun, and before 3.10 it counts bytes. */
	if (target->walk->process.python.layout.frame_skipped)
		return (__s32)python_field(bytes, at->frame_instruction) >>
		       (target->walk->process.python.layout.minor < 10);
	/* The copies follow their count. */
	if (at->code_copies)
		first = target_word(target, is_current,
				    target_word(target, is_current, code + at->code_copies) + 8 +
					    8ULL * (__u32)python_field(bytes, at->frame_copy));
	__u64 number = (python_field(bytes, at->frame_instruction) - first) / 2;
	return number < NO_POSITION ? number : NO_POSITION;
}

/* A thread's frames lie side by side, each below the one it called, so one read brings in many. A generator's frame
 * and an entry frame lie elsewhere, and are read alone. */
INLINE const __u8 *python_read_frame(const struct target *target, bool is_current, __u64 frame)
{
	struct python_walk *python = &target->walk->python;
	__u64 size = target->walk->process.python.layout.frame_size;

	if (frame - python->batch_start >= python->batch_size) {
		__u64 below = frame % ARCH_SMALLEST_PAGE < PYTHON_BATCH ? frame % ARCH_SMALLEST_PAGE : PYTHON_BATCH - 8;

		if (python->last_frame - frame >= PYTHON_BATCH)
			below = 0;
		OPAQUE(below);
		OPAQUE(size);
		below %= PYTHON_BATCH;
		python->batch_start = frame - below;
		python->batch_size = below + 1;
		if (!target_read(target, is_current, python->batch, below + size % PYTHON_BUFFER, frame - below))
			return NULL;
	}
	python->last_frame = frame;
	return python->batch + (frame - python->batch_start) % PYTHON_BATCH;
}

/* From 3.12 on, an entry frame is a dummy on the C stack. In 3.11 it is a real one, and its _PyCFrame is there. */
INLINE bool python_take_frame(const struct target *target, bool is_current)
{
	struct python_walk *python = &target->walk->python;
	const struct python_layout *layout = &target->walk->process.python.layout;
	__u64 frame = python->frame;
	const __u8 *bytes = python_read_frame(target, is_current, frame + layout->frame_skipped);

	if (!bytes)
		return false;
	bool is_entry = bytes[layout->at.frame_entry % PYTHON_BUFFER] >= layout->entry_mark;
	python->frame = python_field(bytes, layout->at.frame_previous);
	if (frame == python->collecting_frame)
		runtime_push(target->walk, RUNTIME_python, TAG_FRAME, CODE_OF_MARKS, MARK_COLLECTING);
	if (is_entry && layout->minor > 11) {
		/* From 3.15 on, the chain ends in one more, which is part of the thread's state. */
		target->walk->anchor = frame - python->own_state < PYTHON_STATE_BYTES ? 0 : frame;
		return true;
	}
	/* From 3.14 on, the low bits are a tag. */
	__u64 code = python_field(bytes, layout->at.frame_code) & ~7ULL;
	if (!runtime_has_room(target->walk)) {
		/* The frames so far still need their anchor. */
		if (++python->skipped > PYTHON_MOST_SKIPPED)
			return false;
	} else if (python_identify(target, is_current, code)) {
		runtime_push(target->walk, RUNTIME_python, TAG_FRAME, python->key,
			     python_instruction(target, is_current, bytes, code));
	} else {
		return false;
	}
	python->ends_run = layout->frame_skipped;
	if (python->ends_run)
		return true;
	if (is_entry) {
		target->walk->anchor = python->cframe;
		python->cframe = target_word(target, is_current, python->cframe + layout->cframe_previous);
	}
	/* Every chain ends in an entry frame, unless we have caught it while it changes. */
	return python->frame || target->walk->anchor;
}

INLINE void python_begin(struct runtime_walk *walk)
{
	struct python_walk *python = &walk->python;

	python->frame = python->code = python->file = python->last_frame = python->batch_size = 0;
	python->state = python->is_cut = python->skipped = python->ends_run = python->awaits_gil = 0;
	python->first_frame = walk->count;
	python->stage = PYTHON_BEGUN;
}

/* Returns 1 when the walk is over. */
INLINE long python_step(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct python_walk *python = &walk->python;

	if (python->state) {
		python_ask_state(target, is_current);
	} else if (walk->anchor || python->ends_run) {
		if (python->ends_run)
			runtime_push(walk, RUNTIME_python, TAG_LOOP, 0, LOOP_BEGAN);
		else
			runtime_place_anchor(walk, RUNTIME_python);
		python->ends_run = false;
		python->is_cut = python->skipped || (python->frame && !runtime_has_room(walk));
	} else if (python->is_cut) {
		runtime_push(walk, RUNTIME_python, TAG_TOO_DEEP, 0, 0);
		return 1;
	} else if (!python->frame) {
		return python_find_frames(target, is_current);
	} else if (!python_take_frame(target, is_current)) {
		runtime_push(walk, RUNTIME_python, TAG_BROKEN, 0, 0);
		python_forget_thread(walk);
		return 1;
	}
	return 0;
}
