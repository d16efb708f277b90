/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Taking a sample: gives the thread and its two stacks an ID each, and sends those that user space does not know. */
#pragma once

#include "bpf/core/target.h"
#include "bpf/core/title.h"
#include "bpf/unwind/copy.h"
#include "bpf/unwind/walk.h"

INLINE void read_name(__u64 *words, struct task_struct *task)
{
	const __u64 *name = (const __u64 *)task->comm;

	if (IS_BASIC) {
		bpf_probe_read_kernel(words, COMM_SIZE, name);
	} else {
		words[0] = name[0];
		words[1] = name[1];
	}
}

INLINE void begin_sample(struct walk *walk, const struct claim *claim, struct task_struct *task, __u32 kind)
{
	struct thread_record *thread = &walk->thread;
	__u64 *words = &thread->cgroup_id;
	__u64 hash = first_hash(claim->window, RECORD_THREAD);

	thread->cgroup_id = FIELD(task, cgroups, dfl_cgrp, kn, id);
	thread->pid = visible_pid(task);
	thread->tid = visible_id(task);
	/* An exiting thread loses its numbers a moment before it stops running. */
	if (!thread->tid)
		thread->tid = thread->pid;
	read_name(words + 2, task);
	read_name(words + 4, FIELD(task, group_leader));
#pragma unroll
	for (int i = 0; i < 6; i++)
		hash = mix(hash, words[i]);
	thread->header = (struct record_header){ RECORD_THREAD, claim->window, finish_id(hash) };
	walk->key = (struct count_key){ .thread = thread->header.id, .kind = kind };
}

INLINE bool send_thread(struct walk *walk, struct task_struct *task, bool is_current)
{
	if (!settings.titles)
		return send_once(&walk->thread.header, __builtin_offsetof(struct thread_record, title), false);
	if (is_current)
		add_current_title(walk, task);
	else
		add_sleepers_title(walk, task);
	return send_once(&walk->thread.header, sizeof(walk->thread), false);
}

#define HASHED_RUN 8

/* The kernel zeroes the frames after a stack's last. */
static long hash_kernel_frames(__u32 run, const struct walking *walking)
{
	struct walk *walk = walking->walk;
	__u64 at = run * HASHED_RUN, hash = walk->hash;

	OPAQUE(at);
	if (at > MAX_KERNEL_FRAMES - HASHED_RUN)
		at = MAX_KERNEL_FRAMES - HASHED_RUN;
	UNROLLED
	for (int i = 0; i < HASHED_RUN; i++)
		hash = mix(hash, walk->kernel.frames[at + i]);
	walk->hash = hash;
	return 0;
}

/* `size` is what bpf_get_stack or bpf_get_task_stack returned for walk->kernel.frames. */
INLINE bool send_kernel_stack(struct walk *walk, long size)
{
	struct walking walking = { walk };
	__u32 window = walk->thread.header.window;
	__u64 bytes = size < 0 ? 8 : size;

	/* A stack that could not be read is sent as one frame of 0. */
	if (size < 0)
		walk->kernel.frames[0] = 0;
	OPAQUE(bytes);
	if (!bytes || bytes > sizeof(walk->kernel.frames))
		return true;
	walk->hash = mix(first_hash(window, RECORD_KERNEL_STACK), bytes);
	bpf_loop((bytes / 8 + HASHED_RUN - 1) / HASHED_RUN, hash_kernel_frames, &walking, 0);
	walk->key.kernel_stack = finish_id(walk->hash);
	walk->kernel.header = (struct record_header){ RECORD_KERNEL_STACK, window, walk->key.kernel_stack };
	return send_once(&walk->kernel.header, sizeof(struct record_header) + bytes, false);
}

INLINE void count_tokenless(__u32 window)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_totals *both = bpf_map_lookup_elem(&totals, &cpu);

	if (both)
		__sync_fetch_and_add(&both->sides[window & 1].tokenless, 1);
}

/* A new token whenever the process or the size of its executable mappings is not as it was. on_mmap catches code
 * that is swapped for other code of the same size between two samples. */
INLINE __u64 current_token(struct walk *walk, struct task_struct *task, struct mm_struct *mm)
{
	__u32 pid = FIELD(task, tgid);
	struct generation now = { FIELD(task, group_leader, start_time), FIELD(task, self_exec_id),
				  FIELD(mm, exec_vm) };
	struct generation *last = bpf_map_lookup_elem(&generations, &pid);

	walk->new_generation = !last || last->start_time != now.start_time || last->exec_count != now.exec_count ||
			       last->executable_pages != now.executable_pages;
	if (!walk->new_generation)
		return last->token;
	now.token = finish_id(mix(mix(settings.seed, pid), bpf_ktime_get_ns()));
	if (!last && !bpf_map_update_elem(&generations, &pid, &now, BPF_NOEXIST))
		__sync_fetch_and_add(&generation_tallies[pid % GENERATION_TALLIES], 1);
	else if (bpf_map_update_elem(&generations, &pid, &now, BPF_EXIST))
		count_tokenless(walk->user.header.window);
	return now.token;
}

/* False for a kernel thread or worker, in exit, and while exec loads the new program: the registers stay the old
 * program's until the very end of that, and their address would get a name from the new one. */
INLINE bool begin_user_stack(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct user_stack_record *user = &walk->user;
	struct mm_struct *mm = FIELD(task, mm);

	if (settings.kernel_only || !mm || FIELD(task, flags) & (PF_KTHREAD | PF_EXITING) || !FIELD(mm, end_code) ||
	    BIT_FIELD(task, in_execve))
		return false;
	if (bpf_probe_read_kernel(&walk->registers, sizeof(walk->registers), (void *)task_registers(task)) ||
	    !registers_are_users(&walk->registers) || !registers_pc(&walk->registers))
		return false;
	/* The kernel has put the pc back before it runs a probe's program. */
	if (is_current)
		undo_uprobe(task, &walk->registers,
			    walk->key.kind >= COUNT_CALL || (!settings.user_only && !walk->key.kernel_stack));
	begin_walk(&user->state, &walk->registers, mm);
	user->header = (struct record_header){ RECORD_USER_STACK, walk->thread.header.window };
	user->token = current_token(walk, task, mm);
	user->layout = FIELD(mm, start_stack) | (FIELD(task, flags) & PF_RANDOMIZE ? 0 : LAYOUT_IS_COMMON);
	user->pid = walk->thread.pid;
	user->tid = walk->thread.tid;
	user->kernel_pid = FIELD(task, tgid);
	user->end = WALK_NOT_LOADED;
	user->depth = user->runtime_frames = 0;
	walk->by_frame_pointer = false;
	walk->hash = mix(first_hash(user->header.window, RECORD_USER_STACK), user->token);
	if (registers_are_32_bit(&walk->registers)) {
		user->words[user->depth++] = user->state.pc;
		user->end = WALK_32_BIT;
		walk->hash = mix(walk->hash, user->state.pc);
	}
	return true;
}

INLINE void take_user_stack(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct user_stack_record *user = &walk->user;

	if (!IS_BASIC && is_current && user->end == WALK_NOT_LOADED && settings.way != WAY_COPY)
		walk_user_stack(walk);
	if (user->end == WALK_NOT_LOADED) {
		plan_copy(walk, task);
		/* User space paces the iterator that reads sleeping threads. */
		if (!is_current || afford_copy(walk)) {
			copy_stack(walk, task, is_current);
			return;
		}
		walk->by_frame_pointer = true;
		if (IS_BASIC)
			add_frame(walk, unwind_address(&user->state));
		else
			walk_user_stack(walk);
		user->end = WALK_NO_BUDGET;
	}
	user->header.id = finish_id(mix(walk->hash, user->end));
}

/* 17 seconds, which is less than user space keeps a file that nobody maps. */
#define BREED_SHIFT 34

/* Processes of one breed run the same program under the same root, have mapped as much code, and began at about the
 * same time. Forks also have the same ancestor. */
INLINE __u64 breed_of(const struct user_stack_record *user, struct task_struct *task)
{
	struct task_struct *leader = FIELD(task, group_leader);
	struct mm_struct *mm = FIELD(task, mm);
	__u64 began = FIELD(leader, start_time);
	__u64 hash = mix(mix(settings.seed, began >> BREED_SHIFT), (__u64)BPF_CORE_READ(mm, exe_file, f_inode));

	hash = mix(mix(hash, FIELD(mm, exec_vm)), (__u64)user->mount_namespace << 32 | user->root_mount);
	hash = mix(hash, user->layout * unwind_bit(FIELD(leader, flags) & PF_FORKNOEXEC));
	return began > control.start_time ? finish_id(hash) : 0;
}

/* User space must open the files of a new process while it lives, unless it has those of its breed. */
INLINE bool needs_attention(struct walk *walk, struct task_struct *task)
{
	struct user_stack_record *user = &walk->user;

	user->breed = user->mount_namespace = user->root_mount = 0;
	if (!walk->new_generation &&
	    (user->end != WALK_NOT_LOADED || (settings.way == WAY_COPY && !has_jit(&walk->runtimes))))
		return false;
	user->mount_namespace = FIELD(task, nsproxy, mnt_ns, ns.inum);
	user->root_mount = task_root_mount(task);
	__u64 breed = walk->new_generation ? breed_of(user, task) : 0;
	if (breed && is_known(breed))
		return false;
	user->breed = breed;
	return true;
}

/* Completes walk->key. False if the ring was full. */
INLINE bool send_user_stack(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct user_stack_record *user = &walk->user;

	if (!begin_user_stack(walk, task, is_current))
		return true;
	begin_runtimes(walk, thread_pointer(task));
	take_user_stack(walk, task, is_current);
	if (!finish_runtimes(walk, task, is_current))
		return false;
	walk->key.user_stack = user->header.id;
	if (walk->runtimes.met_unnamed_code || user->end == WALK_NOT_LOADED)
		walk->key.moment =
			bpf_ktime_get_ns() >> MOMENT_SHIFT & -(walk->key.kind == COUNT_EVENT ? 1 : COARSE_MOMENTS);
	walk->runtimes.is_urgent |= needs_attention(walk, task);
	__u64 words = user->depth + user->runtime_frames * (sizeof(struct runtime_frame) / 8);
	OPAQUE(words);
	if (words > sizeof(user->words) / 8)
		return false;
	return send_once(&user->header, __builtin_offsetof(struct user_stack_record, words) + words * 8,
			 walk->runtimes.is_urgent);
}

/* The rest of a sample, after begin_sample() and reading the kernel stack. False if the ring was full. */
INLINE bool send_sample(struct walk *walk, struct task_struct *task, long kernel_size, bool is_current)
{
	return send_thread(walk, task, is_current) && send_kernel_stack(walk, kernel_size) &&
	       send_user_stack(walk, task, is_current);
}

INLINE long read_kernel_stack(void *context, struct walk *walk)
{
	return settings.user_only ? 0 : bpf_get_stack(context, walk->kernel.frames, sizeof(walk->kernel.frames), 0);
}
