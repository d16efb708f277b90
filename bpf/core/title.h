/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A process's command line, as it is at the moment of a sample. Servers rewrite theirs for each request. */
#pragma once

#include "bpf/unwind/walk.h"

/* As for /proc/PID/cmdline: a title that has overwritten the last argument's NUL goes on into the environment. */
INLINE void add_title(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct thread_record *thread = &walk->thread;
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct target target = { NULL, task };
	__u64 start = BPF_CORE_READ(mm, arg_start), end = BPF_CORE_READ(mm, arg_end);
	__u64 hash = thread->header.id;

	__builtin_memset(&thread->title, 0, sizeof(thread->title));
	if (end <= start)
		return;
	target_read(&target, is_current, &thread->title.is_one_string, 1, end - 1);
	if (thread->title.is_one_string && BPF_CORE_READ(mm, env_start) == end)
		end = BPF_CORE_READ(mm, env_end);
	__u64 size = end - start;
	OPAQUE(size);
	if (size > sizeof(thread->title.text))
		size = sizeof(thread->title.text);
	target_read(&target, is_current, thread->title.text, size, start);
	UNROLLED
	for (__u32 i = 0; i < sizeof(thread->title) / 8; i++)
		hash = mix(hash, ((const __u64 *)&thread->title)[i]);
	walk->key.thread = thread->header.id = finish_id(hash);
}

OUT_OF_LINE void add_current_title(struct walk *walk, struct task_struct *task)
{
	add_title(walk, task, true);
}

OUT_OF_LINE void add_sleepers_title(struct walk *walk, struct task_struct *task)
{
	add_title(walk, task, false);
}
