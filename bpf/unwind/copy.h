/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Sending the rest of a stack to user space, for a walk that cannot go on here. */
#pragma once

#include "bpf/unwind/walk.h"

#include ARCH_HEADER(task.h)

/* Further below both the first thread's stack and its own control block than this, a thread is on some other stack,
 * such as a coroutine's, whose top we do not know. */
#define LARGEST_STACK (64ULL << 20)
#define UNKNOWN_STACK_COPY (64ULL << 10)
/* Of a stack too large to copy, the top is sent too: one huge frame may be most of it, as in Ruby's threads. */
#define TOP_PAGES 3
/* Each CPU may copy a byte every 16 ns, about 60 MB a second, after its burst. */
#define COPY_NS_PER_BYTE 16

/* The arguments and the environment lie above start_stack, and are never read. The control block of the thread that
 * called exec is at the top of no stack, though a coroutine's may happen to lie below it. */
INLINE void plan_copy(struct walk *walk, struct task_struct *task)
{
	__u64 sp = walk->user.state.sp;
	__u64 to_first = (walk->user.layout & ~LAYOUT_IS_COMMON) + 8 - sp;
	__u64 to_own = FIELD(task, flags) & PF_FORKNOEXEC ? thread_pointer(task) - sp : ~0ULL;
	__u64 size = to_first < to_own ? to_first : to_own;

	walk->top_is_known = size <= LARGEST_STACK;
	walk->copy_next = (sp - UNWIND_RED_ZONE) & -(__u64)COPY_PAGE;
	walk->copy_top = sp + (walk->top_is_known ? size : UNKNOWN_STACK_COPY);
	walk->stack_top = walk->copy_top;
	if (walk->copy_top - walk->copy_next > MAX_COPY_PAGES * COPY_PAGE)
		walk->copy_top = walk->copy_next + MAX_COPY_PAGES * COPY_PAGE;
}

/* Copies may fill half of the ring. The rest is kept for records without which samples would be lost. */
INLINE bool has_room_to_copy(__u64 size)
{
	return ring_used() + size <= settings.ring_size / 2;
}

INLINE bool afford_copy(struct walk *walk)
{
	__u64 size = walk->copy_top - walk->copy_next;
	__u64 now = bpf_ktime_get_ns();
	__u64 repaid = (now - walk->copy_time) / COPY_NS_PER_BYTE;

	walk->copy_debt = walk->copy_debt > repaid ? walk->copy_debt - repaid : 0;
	walk->copy_time = now;
	if (!has_room_to_copy(size) || (settings.way != WAY_COPY && walk->copy_debt > settings.copy_burst))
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
	__u64 address = walk->copy_next, near_top = (walk->stack_top & -(__u64)COPY_PAGE) - (TOP_PAGES - 1) * COPY_PAGE;
	bool is_piece = address >= walk->copy_top;

	if (is_piece && address < near_top)
		address = near_top;
	if (address >= walk->stack_top)
		return 1;
	struct page_record *page = bpf_ringbuf_reserve(&ring, sizeof(*page), 0);
	if (!page)
		return 1;
	walk->copy_next = address + COPY_PAGE;
	__u64 size = walk->stack_top - address;
	OPAQUE(size);
	if (size > COPY_PAGE)
		size = COPY_PAGE;
	if (is_current ? bpf_probe_read_user(page->bytes, size, (void *)address)
		       : bpf_copy_from_user_task(page->bytes, size, (void *)address, copying->task, 0)) {
		bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
		/* A large frame has pages that were never touched. */
		return !walk->top_is_known && address > walk->user.state.sp;
	}
	page->header = (struct record_header){ is_piece ? RECORD_PIECE : RECORD_PAGE, walk->user.header.window,
					       walk->user.header.id };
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

/* Sends the last page of the first piece that has any left. */
static long copy_piece_page(__u32 round, const struct copying *copying)
{
	struct walk *walk = copying->walk;
	__u64 number = walk->copy_next;

	OPAQUE(number);
	if (number >= MAX_COPY_PIECES)
		return 1;
	struct copy_span *piece = &walk->pieces.each[number];
	__u64 address = (piece->until - 1) & -(__u64)COPY_PAGE;
	address = address > piece->from ? address : piece->from;
	__u64 size = piece->until - address;
	OPAQUE(size);
	if (piece->until <= piece->from || size > COPY_PAGE) {
		walk->copy_next++;
		return 0;
	}
	piece->until = address;
	struct page_record *page = has_room_to_copy(size) ? bpf_ringbuf_reserve(&ring, sizeof(*page), 0) : NULL;
	if (!page)
		return 1;
	walk->copy_debt += size;
	page->header = (struct record_header){ RECORD_PIECE, walk->user.header.window, walk->user.header.id };
	page->address = address;
	page->size = bpf_probe_read_user(page->bytes, size, (void *)address) ? 0 : size;
	bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
	return 0;
}

REPEATABLE(copy_current_page, true, &(struct copying){ walk })
REPEATABLE(copy_piece_page, true, &(struct copying){ walk })

INLINE void copy_code(struct walk *walk, int which, __u64 address)
{
	long failed =
		bpf_probe_read_user(walk->user.code[which].words, sizeof(walk->user.code->words), (void *)address);

	walk->user.code[which].address = failed ? 0 : address;
}

/* What steps read beside the stack. It will have changed by the time that the host could look. */
VERIFIED_ONCE int copy_surroundings(struct walk *walk, __u64 thread_pointer)
{
	struct copying copying = { walk };

	if (!walk)
		return 0;
	walk->reader.size = walk->copy_next = 0;
	copy_code(walk, 0, walk->user.state.pc - 1);
	copy_code(walk, 1, frameless_word(&walk->reader, walk->user.state.sp) - sizeof(__u64));
	__builtin_memset(&walk->pieces, 0, sizeof(walk->pieces));
#define RULES(name) name##_list_pieces(&walk->pieces, &walk->user.state, thread_pointer, &walk->reader);
#include "bpf/runtimes/runtimes.def"
	if (walk->pieces.each[0].until)
		REPEAT(MAX_COPY_PAGES, copy_piece_page, &copying);
	return 0;
}

/* A copied stack has an ID of its own, since its frames are not known yet. */
INLINE void copy_stack(struct walk *walk, struct task_struct *task, bool is_current)
{
	struct copying copying = { walk, task };

	walk->user.end = WALK_NOT_LOADED;
	walk->user.header.id = finish_id(mix(mix(walk->hash, FIELD(task, pid)), bpf_ktime_get_ns()));
	if (is_current) {
		REPEAT(MAX_COPY_PAGES + TOP_PAGES, copy_current_page, &copying);
		copy_surroundings(walk, thread_pointer(task));
	} else {
		bpf_loop(MAX_COPY_PAGES + TOP_PAGES, copy_sleepers_page, &copying, 0);
		__builtin_memset(walk->user.code, 0, sizeof(walk->user.code));
	}
}
