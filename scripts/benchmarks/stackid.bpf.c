/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The usual BPF profiler, as a baseline: bpf_get_stackid for the kernel and the user stack, and a count. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct event_context;

struct key {
	__u32 pid;
	__s32 kernel_stack, user_stack;
	char comm[16];
};

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, 127 * sizeof(__u64));
	__uint(max_entries, 16384);
} stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct key);
	__type(value, __u64);
	__uint(max_entries, 16384);
} counts SEC(".maps");

const char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("perf_event")
int on_event(struct event_context *context)
{
	struct key key = {
		.pid = bpf_get_current_pid_tgid() >> 32,
		.kernel_stack = bpf_get_stackid(context, &stacks, 0),
		.user_stack = bpf_get_stackid(context, &stacks, BPF_F_USER_STACK),
	};
	__u64 one = 1;

	bpf_get_current_comm(key.comm, sizeof(key.comm));
	__u64 *count = bpf_map_lookup_elem(&counts, &key);

	if (count)
		__sync_fetch_and_add(count, 1);
	else
		bpf_map_update_elem(&counts, &key, &one, BPF_NOEXIST);
	return 0;
}
