/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The program that sees processes map and move code. */
#pragma once

#include "bpf/core/count.h"
#include "bpf/core/target.h"

#include ARCH_HEADER(task.h)

#define MAPLE_WRITE_VALUE 3 /* the number of that argument */
#define MOVE_REPORT_NS 16000000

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
SEC("raw_tp/ma_write")
int on_mmap(void *context)
{
	struct vm_area_struct *mapping = (void *)((const __u64 *)context)[MAPLE_WRITE_VALUE];

	/* Every mmap on the machine comes here, so the tests go from the cheapest. A fork, an exec and an exit change
	 * no code that a token stands for, and most young processes have no token. */
	if (!mapping)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	int call = task_system_call(task);
	if (call == SYSTEM_CALL_CLONE || call == SYSTEM_CALL_EXECVE || task->flags & PF_EXITING)
		return 0;
	__u32 pid = task->tgid;
	struct generation *last =
		generation_tallies[pid % GENERATION_TALLIES] ? bpf_map_lookup_elem(&generations, &pid) : NULL;
	if (call != SYSTEM_CALL_MREMAP && (!last || !last->executable_pages))
		return 0;
	/* Other trees hold other things. */
	bool is_file = BPF_CORE_READ(mapping, vm_file), is_code = BPF_CORE_READ(mapping, vm_flags) & VM_EXEC;
	if (!is_code && !is_file)
		return 0;
	struct mm_struct *mm = task->mm;
	/* The size shows code that mprotect has turned into data first. */
	if (!mm || (!is_code && (!last || last->executable_pages == mm->exec_vm)) ||
	    BPF_CORE_READ(mapping, vm_mm) != mm)
		return 0;
	bool is_move = is_code && call == SYSTEM_CALL_MREMAP;
	if (is_move)
		report_move(task, last ? last->token : 0);
	if (last && (is_move || is_file))
		last->executable_pages = 0;
	return 0;
}
