/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finding a thread's PyThreadState.
 *
 * The thread-local pointer is NULL while the GIL is released, and where it lies depends on the linker and the C
 * library. So the state is looked for in the interpreters' lists, and remembered. */
#pragma once

#include "bpf/runtimes/python/code.h"

#define PYTHON_MOST_SEARCHED 16384
/* A long search that finds no frames is not repeated for this long for each state that it passed, or about a hundred
 * times what it took, unless the list gains a thread. */
#define PYTHON_SHORT_SEARCH 16
#define PYTHON_REST_NS_PER_STATE 20000

INLINE struct python_thread *python_memory_of(const struct python_walk *python)
{
	__u32 slot = python->memory;

	return bpf_map_lookup_elem(&python_threads, &slot);
}

/* A state that was freed may still look like ours. */
INLINE void python_forget_thread(const struct python_walk *python)
{
	struct python_thread *known = python_memory_of(python);

	if (known)
		known->state = 0;
}

/* Makes the walk go on at the state's frames, if it is this thread's and has any. */
INLINE bool python_try_state(const struct python_reader *reader, bool is_current, __u64 state,
			     struct python_thread *known)
{
	struct python_walk *python = &reader->walk->python;
	const struct python_layout *layout = &python->process.layout;

	if (python_word(reader, is_current, state + layout->at.thread_id) != python->thread_id)
		return false;
	known->state = state;
	python->native = 0;
	python->frame = python->cframe = python_word(reader, is_current, state + layout->at.thread_frame);
	if (layout->minor <= 12)
		python->frame = python_word(reader, is_current, python->cframe + layout->cframe_current);
	return python->frame;
}

/* A thread may be in several interpreters at once, so what is remembered is enough only if there is one. */
INLINE long python_begin_search(const struct python_reader *reader, bool is_current, struct python_thread *known)
{
	struct python_walk *python = &reader->walk->python;
	const struct python_offsets *at = &python->process.layout.at;
	__u64 interpreter = python_word(reader, is_current, python->process.runtime + at->runtime_interpreters);

	if (!interpreter)
		return 1;
	python->next_interpreter = python_word(reader, is_current, interpreter + at->interpreter_next);
	python->stage = PYTHON_FOUND;
	if (!python->next_interpreter && python_try_state(reader, is_current, known->state, known))
		return 0;
	python->next_state = python_word(reader, is_current, interpreter + at->interpreter_threads);
	/* Threads share slots. */
	__u64 list = python->next_state ^ python->thread_id;
	if (known->list == list && bpf_ktime_get_ns() < known->rest_until)
		return 1;
	known->list = list;
	known->rest_until = 0;
	python->searched = 0;
	python->stage = PYTHON_SEARCHING;
	return 0;
}

/* One step towards the next chain of frames. Returns 1 when there is none. */
INLINE long python_find_frames(const struct python_reader *reader, bool is_current)
{
	struct python_walk *python = &reader->walk->python;
	const struct python_offsets *at = &python->process.layout.at;
	struct python_thread *known = python_memory_of(python);

	if (!known || python->stage == PYTHON_FOUND)
		return 1;
	if (python->stage == PYTHON_BEGUN)
		return python_begin_search(reader, is_current, known);
	__u64 state = python->next_state, interpreter = python->next_interpreter;
	if ((!state && !interpreter) || ++python->searched > PYTHON_MOST_SEARCHED) {
		if (!reader->walk->user.extra && python->searched > PYTHON_SHORT_SEARCH)
			known->rest_until = bpf_ktime_get_ns() + (__u64)python->searched * PYTHON_REST_NS_PER_STATE;
		return 1;
	}
	if (!state) {
		python->next_state = python_word(reader, is_current, interpreter + at->interpreter_threads);
		python->next_interpreter = python_word(reader, is_current, interpreter + at->interpreter_next);
	} else if (python_try_state(reader, is_current, state, known)) {
		python->next_state = 0;
	} else {
		python->next_state = python_word(reader, is_current, state + at->thread_next);
	}
	return 0;
}
