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

/* A state that was freed may still look like ours. */
INLINE void python_forget_thread(const struct runtime_walk *walk)
{
	struct thread_memory *known = thread_memory_of(walk);

	if (known)
		known->words[PYTHON_STATE] = 0;
}

/* Makes the walk go on at the state's frames, if it is this thread's and has any. CPython's ID for a thread is
 * pthread_self(). */
INLINE bool python_try_state(const struct target *target, bool is_current, __u64 state, struct thread_memory *known)
{
	struct python_walk *python = &target->walk->python;
	const struct python_layout *layout = &target->walk->process.python.layout;

	if (!thread_is_self(target, target_word(target, is_current, state + layout->at.thread_id)))
		return false;
	known->words[PYTHON_STATE] = python->state = state;
	target->walk->native = 0;
	python->frame = python->cframe = target_word(target, is_current, state + layout->at.thread_frame);
	if (layout->cframe_previous)
		python->frame = target_word(target, is_current, python->cframe + layout->cframe_current);
	return python->frame;
}

/* A thread may be in several interpreters at once, so what is remembered is enough only if there is one. */
INLINE long python_begin_search(const struct target *target, bool is_current, struct thread_memory *known)
{
	struct python_walk *python = &target->walk->python;
	const struct python_offsets *at = &target->walk->process.python.layout.at;
	__u64 interpreter =
		target_word(target, is_current, target->walk->process.python.runtime + at->runtime_interpreters);

	if (!interpreter)
		return 1;
	python->interpreter = interpreter;
	python->next_interpreter = target_word(target, is_current, interpreter + at->interpreter_next);
	python->stage = PYTHON_FOUND;
	if (!python->next_interpreter && python_try_state(target, is_current, known->words[PYTHON_STATE], known))
		return 0;
	python->next_state = target_word(target, is_current, interpreter + at->interpreter_threads);
	/* Threads share slots. */
	__u64 list = python->next_state ^ target->walk->thread_pointer;
	if (known->words[PYTHON_LIST] == list && walker_clock() < known->words[PYTHON_REST_UNTIL])
		return 1;
	known->words[PYTHON_LIST] = list;
	known->words[PYTHON_REST_UNTIL] = 0;
	python->searched = 0;
	python->stage = PYTHON_SEARCHING;
	return 0;
}

/* One step towards the next chain of frames. Returns 1 when there is none. */
INLINE long python_find_frames(const struct target *target, bool is_current)
{
	struct python_walk *python = &target->walk->python;
	const struct python_offsets *at = &target->walk->process.python.layout.at;
	struct thread_memory *known = thread_memory_of(target->walk);

	if (!known || python->stage == PYTHON_FOUND)
		return 1;
	if (python->stage == PYTHON_BEGUN)
		return python_begin_search(target, is_current, known);
	__u64 state = python->next_state, interpreter = python->next_interpreter;
	if ((!state && !interpreter) || ++python->searched > PYTHON_MOST_SEARCHED) {
		if (target->walk->count == python->first_frame && python->searched > PYTHON_SHORT_SEARCH)
			known->words[PYTHON_REST_UNTIL] =
				walker_clock() + (__u64)python->searched * PYTHON_REST_NS_PER_STATE;
		return 1;
	}
	if (!state) {
		python->interpreter = interpreter;
		python->next_state = target_word(target, is_current, interpreter + at->interpreter_threads);
		python->next_interpreter = target_word(target, is_current, interpreter + at->interpreter_next);
	} else if (python_try_state(target, is_current, state, known)) {
		python->next_state = 0;
	} else {
		python->next_state = target_word(target, is_current, state + at->thread_next);
	}
	return 0;
}
