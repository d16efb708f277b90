/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs that follow processes as they fork, exec, map code and exit. */
#pragma once

#include "bpf/core/count.h"
#include "bpf/core/target.h"

#include ARCH_HEADER(task.h)

#define MAPLE_WRITE_VALUE 3 /* the number of that argument */
#define MOVE_REPORT_NS 16000000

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

	if (!BPF_CORE_READ(task, signal, live.counter) && bpf_map_lookup_elem(&generations, &pid))
		bpf_map_delete_elem(&generations, &pid);
	return 0;
}

/* One record serves until the next sample, which brings a new token. */
INLINE void report_move(struct task_struct *task, __u64 token)
{
	struct move_record record = { { RECORD_MOVE }, visible_pid(task) };

	record.header.id = finish_id(mix(mix(record.pid, token), bpf_ktime_get_ns() / MOVE_REPORT_NS));
	if (record.pid)
		send_once(&record.header, sizeof(record), false);
}

/* Runs when something is written to a maple tree. The kernel keeps a process's mappings in one, and gathers those that
 * it removes in another, so this sees code come and go, however that is done. */
SEC("tp_btf/ma_write")
int on_mmap(void *context)
{
	struct vm_area_struct *mapping = (void *)((const __u64 *)context)[MAPLE_WRITE_VALUE];

	/* Every mmap on the machine comes here, so the tests go from the cheapest. Other trees hold other things. */
	if (!mapping)
		return 0;
	bool is_file = BPF_CORE_READ(mapping, vm_file), is_code = BPF_CORE_READ(mapping, vm_flags) & VM_EXEC;
	if (!is_code && !is_file)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	struct mm_struct *mm = task->mm;
	__u32 pid = task->tgid;
	struct generation *last = bpf_map_lookup_elem(&generations, &pid);
	/* The size shows code that mprotect has turned into data first. */
	if (!mm || (!is_code && (!last || last->executable_pages == mm->exec_vm)) ||
	    BPF_CORE_READ(mapping, vm_mm) != mm)
		return 0;
	bool is_move = is_code && task_is_in_mremap(task);
	if (is_move)
		report_move(task, last ? last->token : 0);
	if (last && (is_move || is_file))
		last->executable_pages = 0;
	return 0;
}
