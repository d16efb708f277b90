/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Names one address of the kernel's own code. It is an object of its own, which user space loads and runs at need. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

__u64 address, code_end;
char name[512];

SEC("syscall")
int name_address(void *context)
{
	static const char format[] = "%ps", end_name[] = "_etext";
	__u64 value = address;

	/* It fails where /proc/kallsyms would hide addresses. */
	if (!code_end && bpf_kallsyms_lookup_name(end_name, sizeof(end_name), 0, &code_end))
		return 1;
	return bpf_snprintf(name, sizeof(name), format, &value, sizeof(value)) <= 0;
}

const char LICENSE[] SEC("license") = "Dual MIT/GPL";
