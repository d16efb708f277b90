/* Turns the stack records of BPF into a window's stacks of locations. A copied stack is walked to its end here, and
 * waits if it needs a table that is still being built. The draining thread owns this. */
#pragma once

#include "capture/hosting/crossing.h"
#include "capture/hosting/watches.h"
#include "capture/options.h"
#include "capture/tables/tables.h"
#include "capture/window.h"
#include "process/processes.h"

struct stacks {
	/* Set by the owner. */
	const struct capture_options *options;
	struct processes *processes;
	struct tables *tables;
	const struct mirror *mirror;
	struct hosts *hosts;
	struct codes *codes;
	struct errands *errands;
	size_t pending_limit, kernel_depth_limit;
	bool trusts_tokens; /* to change with every change of code */

	struct table copies; /* by ID: those whose record has not come yet */
	struct VEC(struct unfinished *) pending;
	size_t pending_bytes;
	struct watches watches; /* the owner updates them */
	struct trail spare; /* saves most stacks from allocating one */
	struct u32_vec locations;
};

void stacks_init(struct stacks *stacks);
void stacks_deinit(struct stacks *stacks);

void stacks_add_kernel(struct stacks *stacks, struct window *window, const struct kernel_stack_record *record,
		       size_t size);
void stacks_add_page(struct stacks *stacks, const struct page_record *page);
void stacks_add_user(struct stacks *stacks, struct window *window, const struct user_stack_record *record, size_t size);

/* Goes on with the stacks whose tables have come, or whose errands are done. With `give_up`, it ends the others where
 * they are. */
void stacks_retry(struct stacks *stacks, bool give_up);
bool stacks_are_pending(const struct stacks *stacks, const struct window *window);
/* The time of the oldest stack that waits, or TIME_NEVER. */
uint64_t stacks_oldest_pending(const struct stacks *stacks);
/* Drops the pages of that window whose record found the ring full. */
void stacks_drop_orphans(struct stacks *stacks, uint32_t window_number);
