/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over the current task's user stack. */
#pragma once

#include "bpf/runtimes/sample.h"
#include "bpf/unwind/rules.h"

#include ARCH_HEADER(quick.h)
#include ARCH_HEADER(stub.h)

#define PLAIN_RUN 16

struct walking {
	struct walk *walk;
};

/* The cache's slot for the current frame, and the tag that it has if it holds that frame's rule. */
INLINE struct cached_rule *rule_slot(struct walk *walk, __u64 *tag)
{
	*tag = walk->user.token ^ unwind_address(&walk->user.state);
	return &walk->rules[*tag * GOLDEN_RATIO >> (64 - RULE_CACHE_BITS)];
}

INLINE void put_frame(struct walk *walk, __u64 depth, __u64 address, __u64 sp)
{
	walk->user.words[depth] = address;
	walk->runtimes.stack_pointers[depth] = sp;
	walk->user.depth = depth + 1;
	walk->hash = mix(walk->hash, address);
}

INLINE bool add_frame(struct walk *walk, __u64 address)
{
	__u64 depth = walk->user.depth;

	OPAQUE(depth);
	if (depth >= MAX_USER_FRAMES)
		return false;
	put_frame(walk, depth, address, walk->user.state.sp);
	return true;
}

/* Takes a run of plain frames whose rules are cached. With the mitigations for speculative returns, a round of
 * bpf_loop costs several times as much as such a step. The verifier's work grows with the length of the run. */
VERIFIED_ONCE int walk_plain_frames(struct walk *walk)
{
	if (!walk)
		return 0;
	struct unwind_state *state = &walk->user.state;
#pragma nounroll
	for (int i = 0; i < PLAIN_RUN; i++) {
		__u64 tag, depth = walk->user.depth, address = unwind_address(state), sp = state->sp;
		const struct cached_rule *cached = rule_slot(walk, &tag);

		OPAQUE(depth);
		if ((cached->tag ^ tag) | depth / MAX_USER_FRAMES ||
		    !unwind_quickly(state, &cached->rule, &cached->quick, &walk->reader))
			break;
		put_frame(walk, depth % MAX_USER_FRAMES, address, sp);
	}
	return 0;
}

/* A JIT's code comes and goes with no change of token, so its step is never cached. */
INLINE long take_jit_frame(struct walk *walk, __u32 runtime)
{
	struct user_stack_record *user = &walk->user;

	if (!runtime_has_room(&walk->runtimes) || !add_frame(walk, unwind_address(&user->state)))
		return 1;
	walk->runtimes.depth = user->depth;
	user->end = runtime_unwind(runtime, &walk->runtimes, &user->state, &walk->reader);
	if (user->end == WALK_NOT_LOADED && !walk->by_frame_pointer)
		user->depth--;
	return user->end != WALK_ON;
}

/* Out of line, so that its part of the stack is not taken from a JIT's step. */
VERIFIED_ONCE int take_frame(struct walk *walk, const struct unwind_rule *rule)
{
	if (!walk || !rule || !add_frame(walk, unwind_frame_address(&walk->user.state, rule)))
		return 1;
	walk->runtimes.met_unnamed_code |= rule->kind == RULE_NONE;
	walk->user.end = unwind_step(&walk->user.state, rule, &walk->reader);
	return walk->user.end != WALK_ON;
}

VERIFIED_ONCE int prepare_rule(struct cached_rule *cached)
{
	if (cached)
		quick_rule_prepare(&cached->quick, &cached->rule);
	return 0;
}

/* The rule of the current frame, or NULL if its table is not loaded. */
INLINE const struct unwind_rule *load_rule(struct walk *walk)
{
	struct user_stack_record *user = &walk->user;
	__u64 tag;
	struct cached_rule *cached = rule_slot(walk, &tag);

	/* With WAY_FRAME_POINTER the cache stays zeroed, and a zeroed rule steps by frame pointer. */
	if (settings.way == WAY_FRAME_POINTER || cached->tag == tag || user->depth >= MAX_USER_FRAMES)
		return &cached->rule;
	cached->tag = 0;
	if (walk->by_frame_pointer)
		cached->rule = (struct unwind_rule){};
	else if (find_rule(user->pid, user->token, unwind_address(&user->state), cached))
		cached->tag = tag;
	else
		return NULL;
	if (cached->rule.kind == RULE_NONE && walk->runtimes.process.present && walk->runtimes.process.has_stubs)
		unwind_stub_rule(frameless_word(&walk->reader, user->state.pc - 1), &cached->rule);
	prepare_rule(cached);
	return &cached->rule;
}

/* Takes any one frame, after the plain ones before it. */
static long walk_frames(__u32 round, struct walking *walking)
{
	struct walk *walk = walking->walk;
	struct user_stack_record *user = &walk->user;
	const struct runtime_process *process = &walk->runtimes.process;

	user->end = WALK_ON;
	if (settings.way != WAY_FRAME_POINTER)
		walk_plain_frames(walk);
	__u32 jit = process->present ? runtime_of_code(process, unwind_address(&user->state)) : RUNTIME_COUNT;
	if (jit != RUNTIME_COUNT)
		return take_jit_frame(walk, jit);
	const struct unwind_rule *rule = load_rule(walk);
	if (!rule || (rule->kind == RULE_NONE && process->awaited && !walk->by_frame_pointer)) {
		user->end = WALK_NOT_LOADED;
		return 1;
	}
	if (rule->kind == RULE_NONE && !rule->flags && process->present && process->rowless && !walk->by_frame_pointer)
		return take_jit_frame(walk, process->rowless - 1);
	return take_frame(walk, rule) != 0;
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
