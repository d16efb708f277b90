/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs that follow processes as they fork, exec and exit. They are part of the basic unit, whose reads need no
 * types, since for a typed tracepoint libbpf would parse all of the kernel's BTF. */
#pragma once

#include "bpf/core/target.h"

/* User space runs this once, in its own context. */
SEC("raw_tp")
int find_namespace(void *context)
{
	struct pid *pid = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_pid);

	control.namespace_level = BPF_CORE_READ(pid, level);
	control.namespace_address = upid_at(pid, control.namespace_level).ns;
	return 0;
}

/* Every new task sets or clears its bit, so a PID that is used again is never taken for the target. */
SEC("raw_tp/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	mark_pid(visible_id(child), settings.follow_forks && FIELD(child, pid) == FIELD(child, tgid) &&
					    pid_is_marked(visible_pid(parent)));
	return 0;
}

/* Until its exec, the command's process runs flametap's code. */
SEC("raw_tp/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	if (visible_pid(task) == settings.command_pid)
		mark_pid(settings.command_pid, true);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	__u32 pid = FIELD(task, tgid);
	__u32 *tally = &generation_tallies[pid % GENERATION_TALLIES];

	if (*tally && !BPF_CORE_READ(task, signal, live.counter) && !bpf_map_delete_elem(&generations, &pid))
		__sync_fetch_and_add(tally, -1);
	return 0;
}
