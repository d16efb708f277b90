/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over the current task's user stack. */
#pragma once

#include "bpf/core/count.h"
#include "bpf/unwind/rules.h"

#define PLAIN_RUN 16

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

#include "bpf/unwind/step.h"

struct walking {
	struct walk *walk;
};

/* The cache's slot for the current frame, and the tag that it has if it holds that frame's rule. */
INLINE struct cached_rule *rule_slot(struct walk *walk, __u64 *tag)
{
	*tag = mix(walk->user.token, unwind_address(&walk->user.state)) | 1;
	return &walk->rules[*tag >> 40 & (RULE_CACHE_SIZE - 1)];
}

INLINE bool add_frame(struct walk *walk, __u64 address)
{
	__u64 depth = walk->user.depth;

	OPAQUE(depth);
	if (depth >= MAX_USER_FRAMES)
		return false;
	walk->user.words[depth] = address;
	walk->stack_pointers[depth] = walk->user.state.sp;
	walk->user.depth = depth + 1;
	walk->hash = mix(walk->hash, address);
	return true;
}

/* Takes a run of plain frames whose rules are cached. With the mitigations for speculative returns, a round of
 * bpf_loop costs several times as much as such a step. The verifier's work grows with the length of the run. */
VERIFIED_ONCE int walk_plain_frames(struct walk *walk)
{
	if (!walk)
		return WALK_ON;
	struct unwind_state *state = &walk->user.state;
#pragma nounroll
	for (int i = 0; i < PLAIN_RUN; i++) {
		__u64 tag;
		const struct cached_rule *cached = rule_slot(walk, &tag);

		if (cached->tag != tag || !unwind_is_plain(&cached->rule) || !add_frame(walk, unwind_address(state)))
			break;
		enum walk_end end = unwind_plain_step(state, &cached->rule, &walk->reader);
		if (end != WALK_ON)
			return end;
	}
	return WALK_ON;
}

/* Takes any one frame, after the plain ones before it. */
static long walk_frames(__u32 round, struct walking *walking)
{
	struct walk *walk = walking->walk;
	struct user_stack_record *user = &walk->user;
	__u64 tag;

	user->end = settings.way == WAY_FRAME_POINTER ? WALK_ON : walk_plain_frames(walk);
	if (user->end != WALK_ON)
		return 1;
	struct cached_rule *cached = rule_slot(walk, &tag);
	if (settings.way == WAY_FRAME_POINTER) {
		/* The cache stays zeroed, and a zeroed rule steps by frame pointer. */
	} else if (cached->tag != tag && user->depth < MAX_USER_FRAMES) {
		cached->tag = 0;
		if (walk->by_frame_pointer) {
			cached->rule = (struct unwind_rule){};
		} else if (find_rule(user->pid, user->token, unwind_address(&user->state), cached)) {
			cached->tag = tag;
		} else {
			user->end = WALK_NOT_LOADED;
			return 1;
		}
	}
	if (!add_frame(walk, unwind_frame_address(&user->state, &cached->rule)))
		return 1;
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
	bpf_loop(MAX_USER_FRAMES, walk_frames, &walking, 0);
	if (walk->user.end == WALK_ON)
		walk->user.end = WALK_TRUNCATED;
	return 0;
}
