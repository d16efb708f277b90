/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs that follow processes as they fork, exec, map code and exit. */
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
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	mark_pid(visible_id(child),
		 settings.follow_forks && child->pid == child->tgid && pid_is_marked(visible_pid(parent)));
	return 0;
}

/* Until its exec, the command's process runs flametap's code. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	if (visible_pid(task) == settings.command_pid)
		mark_pid(settings.command_pid, true);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	__u32 pid = task->tgid;

	if (!task->signal->live.counter && bpf_map_lookup_elem(&generations, &pid))
		bpf_map_delete_elem(&generations, &pid);
	return 0;
}

/* Runs when mmap looks for a free address, which a loader does between unmapping one library and mapping the next.
 * That is the moment at which the executable size shows the change. */
SEC("tp_btf/vm_unmapped_area")
int on_mmap(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 pid = task->tgid;
	struct generation *last = bpf_map_lookup_elem(&generations, &pid);

	if (last && last->executable_pages != task->mm->exec_vm)
		last->executable_pages = 0;
	return 0;
}
