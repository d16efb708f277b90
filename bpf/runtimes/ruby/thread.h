/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finding the fiber that a thread is running, and what the thread is busy with. */
#pragma once

#define RUBY_STATUS_MASK 3 /* 0 is runnable, which a thread that has given up the lock of its own accord is not */

/* Before 3.3 one node serves two lists, and a thread on the other has a function that would unblock it. */
INLINE bool ruby_awaits_lock(const struct target *target, bool is_current, __u64 thread)
{
	const struct ruby_layout *at = &target->walk->process.ruby.at;

	if (at->thread_is_queued)
		return (__u8)target_word(target, is_current, thread + at->thread_is_queued);
	__u64 node = thread + at->thread_queue, next = target_word(target, is_current, node);

	return next && next != node &&
	       !(at->thread_unblock && target_word(target, is_current, thread + at->thread_unblock));
}

/* There is one flag for all threads, and the one that has the lock is collecting. */
INLINE bool ruby_collects(const struct target *target, bool is_current, __u64 thread)
{
	const struct ruby_process *process = &target->walk->process.ruby;
	__u64 heap = target_word(target, is_current, target->walk->ruby.record.vm + process->vm_heap);

	return process->vm_heap && target_word(target, is_current, heap + process->heap_flags) & RUBY_DURING_GC &&
	       !(target_word(target, is_current, thread + process->at.thread_status) & RUBY_STATUS_MASK);
}

/* False for a thread that is not Ruby's, or is between two fibers. */
INLINE bool ruby_find_frames(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	const struct ruby_layout *at = &walk->process.ruby.at;
	__u64 address =
		target_word(target, is_current, thread_local_address(target, is_current, &walk->process.ruby.context));
	__u64 thread = target_word(target, is_current, address + at->context_thread);
	struct ruby_context context;

	if (!address || target_word(target, is_current, thread + at->thread_context) != address ||
	    !target_read(target, is_current, &context, sizeof(context), address) || !context.frame)
		return false;
	walk->ruby.frame = context.frame;
	walk->ruby.stack = context.stack;
	walk->ruby.end = context.stack + 8 * context.stack_words;
	walk->ruby.record.vm = target_word(target, is_current, thread + at->thread_vm);
	bool waits = ruby_awaits_lock(target, is_current, thread);

	walk->ruby.is_open = waits || ruby_collects(target, is_current, thread);
	if (walk->ruby.is_open)
		runtime_push(walk, RUNTIME_ruby, TAG_FRAME, CODE_OF_MARKS, waits ? MARK_AWAITING_GVL : MARK_COLLECTING);
	return true;
}
