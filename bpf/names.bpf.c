/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel's own look-up of its symbols. It is an object of its own, which user space loads and runs at need. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

__u64 address;
char name[512];

SEC("syscall")
int find_name(void *context)
{
	static const char format[] = "%ps";
	__u64 value = address;

	return bpf_snprintf(name, sizeof(name), format, &value, sizeof(value)) <= 0;
}

/* It fails where /proc/kallsyms would hide addresses. */
SEC("syscall")
int find_address(void *context)
{
	return bpf_kallsyms_lookup_name(name, sizeof(name), 0, &address) != 0;
}

const char LICENSE[] SEC("license") = "Dual MIT/GPL";
