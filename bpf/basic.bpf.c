/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The basic sampler, for kernels that cannot load the other. It walks no native stack, but copies each for the host. */
#define BASIC_TIER
#undef on_event /* a benchmark wraps it */
#define on_event on_event_basic
#define on_tracepoint on_tracepoint_basic

#include "bpf/programs/event.h"
#include "bpf/programs/lifecycle.h"

/* User space runs this once, in its own context. */
SEC("raw_tp")
int find_registers(void *context)
{
	control.registers_offset = find_saved_registers((__u64)FIELD(current_task(), stack));
	return 0;
}

const char LICENSE[] SEC("license") __weak = "Dual MIT/GPL";
