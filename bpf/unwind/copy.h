/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Sending the rest of a stack to user space, for a walk that cannot go on here. */
#pragma once

#include "bpf/core/count.h"

#include ARCH_HEADER(task.h)

/* Further below both the first thread's stack and its own control block than this, a thread is on some other stack,
 * such as a coroutine's, whose top we do not know. */
#define LARGEST_STACK (64ULL << 20)
#define UNKNOWN_STACK_COPY (64ULL << 10)
/* Each CPU may copy a byte every 16 ns, about 60 MB a second, and this much at once. */
#define COPY_NS_PER_BYTE 16
#define COPY_BURST (32ULL << 20)

/* The arguments and the environment lie above start_stack, and are never read. */
INLINE void plan_copy(struct walk *walk, struct task_struct *task)
{
	__u64 sp = walk->user.state.sp;
	__u64 to_first = (walk->user.layout & ~LAYOUT_IS_COMMON) + 8 - sp;
	__u64 to_own = thread_pointer(task) - sp;
	__u64 size = to_first < to_own ? to_first : to_own;

	walk->top_is_known = size <= LARGEST_STACK;
	walk->copy_next = (sp - UNWIND_RED_ZONE) & -(__u64)COPY_PAGE;
	walk->copy_top = sp + (walk->top_is_known ? size : UNKNOWN_STACK_COPY);
	if (walk->copy_top - walk->copy_next > MAX_COPY_PAGES * COPY_PAGE)
		walk->copy_top = walk->copy_next + MAX_COPY_PAGES * COPY_PAGE;
}

/* Copies may fill half of the ring. The rest is kept for records without which samples would be lost. */
INLINE bool afford_copy(struct walk *walk)
{
	__u64 size = walk->copy_top - walk->copy_next;
	__u64 now = bpf_ktime_get_ns();
	__u64 repaid = (now - walk->copy_time) / COPY_NS_PER_BYTE;

	walk->copy_debt = walk->copy_debt > repaid ? walk->copy_debt - repaid : 0;
	walk->copy_time = now;
	if (ring_used() + size > settings.ring_size / 2 || (settings.way != WAY_COPY && walk->copy_debt > COPY_BURST))
		return false;
	walk->copy_debt += size;
	return true;
}

struct copying {
	struct walk *walk;
	struct task_struct *task;
};

INLINE long copy_page(const struct copying *copying, bool is_current)
{
	struct walk *walk = copying->walk;
	__u64 address = walk->copy_next;

	if (address >= walk->copy_top)
		return 1;
	struct page_record *page = bpf_ringbuf_reserve(&ring, sizeof(*page), 0);
	if (!page)
		return 1;
	walk->copy_next += COPY_PAGE;
	__u64 size = walk->copy_top - address;
	OPAQUE(size);
	if (size > COPY_PAGE)
		size = COPY_PAGE;
	if (is_current ? bpf_probe_read_user(page->bytes, size, (void *)address)
		       : bpf_copy_from_user_task(page->bytes, size, (void *)address, copying->task, 0)) {
		bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
		/* A large frame has pages that were never touched. */
		return !walk->top_is_known && address > walk->user.state.sp;
	}
	page->header = (struct record_header){ RECORD_PAGE, walk->user.header.window, walk->user.header.id };
	page->address = address;
	page->size = size;
	bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	return 0;
}

static long copy_current_page(__u32 round, const struct copying *copying)
{
	return copy_page(copying, true);
}

/* Only a sleepable program may call this. */
static long copy_sleepers_page(__u32 round, const struct copying *copying)
{
	return copy_page(copying, false);
}

/* A copied stack has an ID of its own, since its frames are not known yet. */
INLINE void copy_stack(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct copying copying = { walk, task };

	walk->user.end = WALK_NOT_LOADED;
	walk->user.header.id = finish_id(mix(mix(walk->hash, task->pid), bpf_ktime_get_ns()));
	if (is_current)
		bpf_loop(MAX_COPY_PAGES, copy_current_page, &copying, 0);
	else
		bpf_loop(MAX_COPY_PAGES, copy_sleepers_page, &copying, 0);
}
