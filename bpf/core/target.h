/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which tasks are sampled, and their IDs as flametap sees them. */
#pragma once

#include "bpf/core/maps.h"

#define MAX_CGROUP_DEPTH 32

struct plain_upid {
	int nr;
	__u64 ns;
};

INLINE struct plain_upid upid_at(struct pid *pid, __u32 level)
{
	struct plain_upid upid = {};

	bpf_probe_read_kernel(&upid, sizeof(upid),
			      (char *)pid + bpf_core_field_offset(struct pid, numbers) + level * sizeof(upid));
	return upid;
}

/* The task's number in flametap's PID namespace, or 0 if it is outside. bpf_get_ns_current_pid_tgid would miss tasks
 * in namespaces nested within ours. */
INLINE __u32 visible_id(struct task_struct *task)
{
	if (!settings.nested)
		return FIELD(task, pid);
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	if (!pid || BPF_CORE_READ(pid, level) < control.namespace_level)
		return 0;
	struct plain_upid upid = upid_at(pid, control.namespace_level);
	return upid.ns == control.namespace_address ? upid.nr : 0;
}

INLINE __u32 visible_pid(struct task_struct *task)
{
	return settings.nested ? visible_id(FIELD(task, group_leader)) : (__u32)FIELD(task, tgid);
}

INLINE bool pid_is_marked(__u32 pid)
{
	__u32 word = pid / 64;
	__u64 *bits = bpf_map_lookup_elem(&target_pids, &word);

	return bits && (*bits >> pid % 64 & 1);
}

/* Adding is the one atomic operation that Linux 5.10 has. Only this task's birth or exec changes its bit here. */
INLINE void mark_pid(__u32 pid, bool is_target)
{
	__u32 word = pid / 64;
	__u64 *bits = bpf_map_lookup_elem(&target_pids, &word);
	__u64 bit = 1ULL << pid % 64;

	if (bits && pid && is_target != !!(*bits & bit))
		__sync_fetch_and_add(bits, is_target ? bit : -bit);
}

INLINE bool is_in_cgroup(struct task_struct *task)
{
	struct cgroup *cgroup = FIELD(task, cgroups, dfl_cgrp);

	for (int depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		if (FIELD(cgroup, kn, id) == settings.cgroup_id)
			return true;
		struct cgroup_subsys_state *parent = FIELD(cgroup, self.parent);
		if (!parent)
			break;
		cgroup = FIELD(parent, cgroup);
	}
	return false;
}

enum standing { NOT_TARGET, TARGET, OUTSIDE_NAMESPACE };

INLINE enum standing standing_of(struct task_struct *task)
{
	if (!FIELD(task, pid))
		return settings.idle ? TARGET : NOT_TARGET;
	if (settings.target == TARGET_CGROUP && !is_in_cgroup(task))
		return NOT_TARGET;
	__u32 pid = visible_pid(task);
	if (settings.target != TARGET_PIDS)
		return pid ? TARGET : OUTSIDE_NAMESPACE;
	if (!pid_is_marked(pid))
		return NOT_TARGET;
	if (!settings.filter_threads)
		return TARGET;
	__u32 tid = visible_id(task);
	return bpf_map_lookup_elem(&target_threads, &tid) ? TARGET : NOT_TARGET;
}
