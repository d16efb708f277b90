/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The programs that keep the marks of --name, --unit and --container true, as processes are born, renamed and moved.
 * They must load on Linux 5.10. */
#pragma once

#include "bpf/abi/choice.h"
#include "bpf/core/target.h"

const volatile struct choice choice = {};

INLINE bool is_chosen_name(const char *address)
{
	char name[CHOICE_NAME_SIZE] = {};

	bpf_probe_read_kernel_str(name, sizeof(name), address);
	return choice_has_name(&choice, name);
}

VERIFIED_ONCE int is_chosen_cgroup(__u64 parent_id, __u64 name_address)
{
	__u64 name[CGROUP_NAME_WORDS] = {};

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)name_address);
	__u64 key = cgroup_key(parent_id, name);
	for (int i = 0; i < CHOICE_CGROUPS; i++) {
		if (choice.cgroups[i] == key)
			return true;
	}
	return false;
}

INLINE bool is_in_chosen_cgroup(struct task_struct *task)
{
	struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);

	NOT_UNROLLED
	for (int depth = 0; depth < MAX_CGROUP_DEPTH; depth++) {
		struct cgroup *parent = BPF_CORE_READ(cgroup, self.parent, cgroup);

		if (!parent)
			break;
		if (is_chosen_cgroup(BPF_CORE_READ(parent, kn, id), (__u64)BPF_CORE_READ(cgroup, kn, name)))
			return true;
		cgroup = parent;
	}
	return false;
}

/* `heir` is the process whose mark it keeps under --children. */
INLINE void decide(struct task_struct *task, const char *name, struct task_struct *heir)
{
	mark_pid(visible_id(task), (settings.follow_forks && pid_is_marked(visible_pid(heir))) ||
					   (choice.cgroups[0] ? is_in_chosen_cgroup(task) : is_chosen_name(name)));
}

/* In place of on_fork. */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(choose_at_fork, struct task_struct *parent, struct task_struct *child)
{
	if (child->pid == child->tgid)
		decide(child, child->comm, parent);
	else
		mark_pid(visible_id(child), false);
	return 0;
}

/* exec renames too. */
SEC("tp_btf/task_rename")
int BPF_PROG(choose_at_rename, struct task_struct *task, const char *name)
{
	if (task->pid == task->tgid)
		decide(task, name, task);
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(choose_at_move, struct cgroup *to, const char *path, struct task_struct *task)
{
	if (task->pid == task->tgid)
		decide(task, task->comm, task);
	return 0;
}
