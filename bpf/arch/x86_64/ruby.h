/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step out of Ruby's generated code on x86-64.
 *
 * YJIT's code is entered by a call through a register, pushes three registers and from then on only jumps, but for a
 * few more pushes around some calls. ZJIT's, and YJIT's under --yjit-perf, keeps a frame pointer. */
#pragma once

#define RUBY_ENTRY_SLOTS 2 /* of 16 bytes */
#define RUBY_MOST_SLOTS 12
#define RUBY_LARGEST_FRAME 4096

/* Generated code has the execution context in r12, and one of its control frames in r13. */
VERIFIED_ONCE int ruby_is_generated(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(ruby, walk) || !state || !reader || !unwind_get(state, UNWIND_R12, reader) ||
	    !unwind_get(state, UNWIND_R13, reader))
		return false;
	return state->r13 - runtime_word(walk, state->r12) < 8 * runtime_word(walk, state->r12 + 8);
}

/* Whether a return address follows a call through a register, in the interpreter. */
VERIFIED_ONCE int ruby_enters_at(struct runtime_walk *walk, __u64 address)
{
	return MAY_RUN(ruby, walk) && address - walk->process.ruby.text < walk->process.ruby.text_size &&
	       (runtime_word(walk, address - 8) >> 48 & 0xf8ff) == 0xd0ff;
}

INLINE bool ruby_keeps_frame(struct runtime_walk *walk, const struct unwind_state *state, struct stack_reader *reader)
{
	if (!(state->known & UNWIND_BIT(UNWIND_BP)) || state->bp - state->sp >= RUBY_LARGEST_FRAME || state->bp % 16)
		return false;
	__u64 caller = frameless_word(reader, state->bp + 8);

	if (caller - walk->process.ruby.text < walk->process.ruby.text_size)
		return ruby_enters_at(walk, caller);
	__u64 call = runtime_word(walk, caller - 8);

	return (__u8)(call >> 24) == CODE_CALL || (call >> 48 & 0xf8ff) == 0xd0ff;
}

/* Leaves the caller's stack pointer in walk->term. Calls are made from an aligned stack. */
VERIFIED_ONCE int ruby_find_caller(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(ruby, walk) || !state || !reader)
		return false;
	int slots = state->interrupted ? RUBY_ENTRY_SLOTS : 0;

	if (ruby_is_generated(walk, state, reader))
		slots = RUBY_MOST_SLOTS;
	walk->term = state->bp + 16;
	/* ZJIT's entry has its frame before it has set those registers, and after it has restored them. */
	if ((slots == RUBY_MOST_SLOTS || (slots && state->bp - state->sp <= RUBY_ENTRY_SLOTS * 16ULL)) &&
	    ruby_keeps_frame(walk, state, reader))
		return true;
	walk->term = (state->sp | 8) + 8;
	NOT_UNROLLED
	for (int i = 0; i < slots; i++, walk->term += 16) {
		if (ruby_enters_at(walk, frameless_word(reader, walk->term - 8)))
			return true;
	}
	return false;
}

/* Other code without rows takes the usual step. */
INLINE enum walk_end ruby_unwind(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!ruby_find_caller(walk, state, reader))
		return unwind_rowless(state, reader);
	bool has_frame = state->bp + 16 == walk->term;

	runtime_push(walk, RUNTIME_ruby, TAG_JIT_FRAME, CODE_OF_MARKS, MARK_GENERATED);
	/* The caller's r12 and r13. With a frame, the caller may be more of ZJIT's code, which shares them. */
	if (!has_frame && walk->term - state->sp >= 32)
		unwind_note_saves(state, walk->term, 2 | 1 << 4);
	return unwind_return(state, walk->term, has_frame ? -16 : RULE_UNCHANGED, RULE_UNCHANGED, reader);
}
