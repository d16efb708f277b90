/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The few kernel structs that the programs read. CO-RE finds the fields' real offsets when they are loaded.
 * A pointer that is followed directly costs the verifier a search of all the kernel's types, on every path. */
#pragma once

#include "bpf/arch/arch.h"

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/core/tier.h"

#define READ_ONCE(value) (*(volatile __typeof__(value) *)&(value))

/* For a function whose variables must not be on the stack during a walk. */
#define OUT_OF_LINE static __attribute__((noinline, unused))

#define PF_EXITING 0x4
#define PF_FORKNOEXEC 0x40
#define PF_KTHREAD 0x200000
#define PF_RANDOMIZE 0x400000
#define VM_EXEC 0x4
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
	void *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct ns_common {
	unsigned int inum;
};

struct mnt_namespace {
	struct ns_common ns;
};

struct nsproxy {
	struct mnt_namespace *mnt_ns;
};

struct file {
	void *f_inode;
};

struct mm_struct {
	struct file *exe_file;
	unsigned long exec_vm, end_code, start_stack;
	unsigned long arg_start, arg_end, env_start, env_end;
};

struct vm_area_struct {
	struct mm_struct *vm_mm;
	unsigned long vm_flags;
	void *vm_file;
};

struct vfsmount {
	int mnt_flags;
};

struct mount {
	struct vfsmount mnt;
	int mnt_id;
};

struct path {
	struct vfsmount *mnt;
};

struct fs_struct {
	struct path root;
};

struct kernfs_node {
	__u64 id;
	const char *name;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
};

struct uprobe_task {
	unsigned long vaddr, xol_vaddr;
};

struct task_struct {
	unsigned int __state;
	void *stack;
	unsigned int flags;
	int pid, tgid;
	int exit_state;
	unsigned int in_execve : 1;
	char comm[16];
	__u64 start_time, self_exec_id;
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct nsproxy *nsproxy;
	struct fs_struct *fs;
	struct css_set *cgroups;
	struct signal_struct *signal;
	struct uprobe_task *utask;
};

/* Its width differs between kernels. */
struct task_struct___on_cpu {
	int on_cpu;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

INLINE bool task_is_on_cpu(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED((struct task_struct___on_cpu *)task, on_cpu);
}

INLINE __u32 task_root_mount(struct task_struct *task)
{
	struct mount *mount = (void *)BPF_CORE_READ(task, fs, root.mnt) - bpf_core_field_offset(struct mount, mnt);

	return BPF_CORE_READ(mount, mnt_id);
}
