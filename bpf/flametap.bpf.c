/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sampler. User space loads only the programs that a recording needs. */
#include "bpf/core/sample.h"
#include "bpf/programs/lifecycle.h"
#include "bpf/programs/probes.h"
#include "bpf/programs/waits.h"

/* The stack helpers are for GPL-compatible programs only. */
const char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("perf_event")
int on_event(struct event_context *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	enum standing standing = standing_of(task);
	struct claim claim;

	if (standing == NOT_TARGET || !is_recording())
		return 0;
	struct walk *walk = walk_of_cpu(0);
	struct amount amount = { 1, settings.period ? settings.period : context->period };
	if (!walk || !claim_side(&claim))
		return 0;
	__sync_fetch_and_add(&claim.totals->taken, 1);
	if (standing == OUTSIDE_NAMESPACE) {
		add_total(&claim.totals->outside, &amount);
	} else {
		begin_sample(walk, &claim, task, COUNT_EVENT);
		long kernel_size = registers_are_users(&context->registers) ? 0 : read_kernel_stack(context, walk);
		if (send_sample(walk, task, kernel_size, true))
			count(&claim, &walk->key, &amount);
		else
			count_loss(&claim, COUNT_EVENT, &amount);
	}
	release_side(&claim);
	/* Anything else would have perf write a sample of its own. */
	return 0;
}
