/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Whether a thread is collecting garbage or waiting for the GIL. A stripped build names neither function. */
#pragma once

/* A collection runs finalizers, which can let other threads in, so the flag alone does not say who is collecting. The
 * count is cleared when a collection begins, and other work would raise it. */
INLINE bool python_is_collector(const struct target *target, bool is_current, __u64 gc, __u64 gil)
{
	const struct python_walk *python = &target->walk->python;
	const struct python_layout *layout = &target->walk->process.python.layout;
	__u64 holder[2]; /* the last, and whether it still has the GIL */

	if (layout->is_free_threaded)
		return target_word(target, is_current, python->interpreter + layout->interpreter_stopper) ==
		       python->own_state;
	target_read(target, is_current, holder, sizeof(holder), gil + layout->gil_holder);
	return holder[0] == python->own_state && (__u32)holder[1] &&
	       !(__u32)target_word(target, is_current, gc + layout->gc_count);
}

INLINE void python_ask_state(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct python_walk *python = &walk->python;
	const struct python_layout *layout = &walk->process.python.layout;
	__u64 runtime = walk->process.python.runtime, gil = runtime + layout->at.interpreter_gil;
	__u64 gc = (layout->minor == 8 ? runtime : python->interpreter) + layout->at.interpreter_gc;
	__u32 is_collecting = target_word(target, is_current, gc + layout->at.gc_collecting);

	python->own_state = python->state;
	python->state = python->collecting_frame = 0;
	if (!is_collecting && !walk->leaf.futex)
		return;
	if (layout->minor >= 12)
		gil = target_word(target, is_current, python->interpreter + layout->at.interpreter_gil);
	if (walk->leaf.futex - gil < layout->gil_size && !python->awaits_gil) {
		python->awaits_gil = true;
		runtime_push(walk, RUNTIME_python, TAG_FRAME, CODE_OF_MARKS, MARK_AWAITING_GIL);
		runtime_push(walk, RUNTIME_python, TAG_LOOP, 0, LOOP_NONE);
	}
	if (is_collecting && layout->at.gc_frame)
		python->collecting_frame = target_word(target, is_current, gc + layout->at.gc_frame);
	else if (is_collecting && python_is_collector(target, is_current, gc, gil))
		python->collecting_frame = python->frame;
}
