/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over the current task's user stack. */
#pragma once

#include "count.h"
#include "rules.h"

/* Reads from a little below the address to the end of its page, since a walk goes up the stack and a read costs about
 * the same at any size. A word that straddles two pages is read alone. */
VERIFIED_ONCE int refill(struct stack_reader *reader, __u64 address)
{
	__u64 low = address % COPY_PAGE >= 64 ? address - 64 : address & -(__u64)COPY_PAGE;
	__u64 size = COPY_PAGE - low % COPY_PAGE;

	if (!reader)
		return 0;
	if (address % COPY_PAGE > COPY_PAGE - 8) {
		low = address;
		size = 8;
	}
	reader->size = 0;
	OPAQUE(size);
	if (size > COPY_PAGE || bpf_probe_read_user(reader->bytes, size, (void *)low))
		return 0;
	reader->low = low;
	reader->size = size - 7;
	return 1;
}

INLINE bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	if (address - reader->low >= reader->size && !refill(reader, address))
		return false;
	*value = *(__u64 *)&reader->bytes[(address - reader->low) % COPY_PAGE];
	return true;
}

#include "unwind_step.h"

struct walking {
	struct walk *walk;
};

static long walk_frame(__u32 round, struct walking *walking)
{
	struct walk *walk = walking->walk;
	struct user_stack_record *user = &walk->user;
	__u64 address = unwind_address(&user->state);
	__u64 tag = mix(user->token, address) | 1;
	struct cached_rule *cached = &walk->rules[tag >> 40 & (RULE_CACHE_SIZE - 1)];
	__u64 depth = user->depth;

	OPAQUE(depth);
	if (depth >= MAX_USER_FRAMES)
		return 1;
	if (settings.way == WAY_FRAME_POINTER) {
		/* The cache stays zeroed, and a zeroed rule steps by frame pointer. */
	} else if (cached->tag != tag) {
		cached->tag = 0;
		if (walk->by_frame_pointer) {
			cached->rule = (struct unwind_rule){};
		} else if (find_rule(user->pid, user->token, address, cached)) {
			cached->tag = tag;
		} else {
			user->end = WALK_NOT_LOADED;
			return 1;
		}
	}
	address = unwind_frame_address(&user->state, &cached->rule);
	user->words[depth] = address;
	walk->stack_pointers[depth] = user->state.sp;
	user->depth = depth + 1;
	walk->hash = mix(walk->hash, address);
	user->end = unwind_step(&user->state, &cached->rule, &walk->reader);
	return user->end != WALK_ON;
}

/* Goes on from walk->user.state, and sets walk->user.end. */
VERIFIED_ONCE int walk_user_stack(struct walk *walk)
{
	struct walking walking = { walk };

	if (!walk)
		return 0;
	walk->reader.size = 0;
	bpf_loop(MAX_USER_FRAMES, walk_frame, &walking, 0);
	if (walk->user.end == WALK_ON)
		walk->user.end = WALK_TRUNCATED;
	return 0;
}
