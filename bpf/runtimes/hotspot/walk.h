/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step out of HotSpot's generated code, which is of three kinds.
 *
 * - The interpreter keeps a frame pointer, and each of its frames names a Method.
 * - A compiled method, an nmethod, has frames of one size, and no frame pointer. That size is sure only at a call of
 *   Java code or of the VM. At an interrupted instruction BPF guesses, and the host checks the guess.
 * - Stubs follow no rule, except those that the JVM walks through itself.
 *
 * Every other step takes a lesson. No stack is ever searched for something that looks like a return address. */
#pragma once

#include ARCH_HEADER(hotspot.h)

#include "bpf/runtimes/hotspot/blob.h"
#include "bpf/runtimes/hotspot/interpreter.h"

/* The stubs that deoptimise end in a call during which the frames above are half made. */
#define HOTSPOT_UNPACKING_BYTES 128

/* Out of a frame that ends with the return address, and perhaps the caller's frame pointer, at `top`. */
VERIFIED_ONCE int hotspot_return(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader,
				 __u64 top, __u32 has_saved_bp)
{
	if (!MAY_RUN(hotspot, walk) || !state || !reader)
		return WALK_JIT_UNSURE;
	__u64 link = top - HOTSPOT_LINK_SIZE;
	__u64 bp = has_saved_bp ? frameless_word(reader, link + HOTSPOT_CALLER_BP) : state->bp;
	__u64 pc = hotspot_unsaved_return(state, top) ?: frameless_word(reader, link + HOTSPOT_CALLER_PC);

	if (!pc || top < state->sp + (has_saved_bp ? HOTSPOT_LINK_SIZE : HOTSPOT_BARE_SIZE))
		return pc ? WALK_BAD_FRAME : WALK_UNREADABLE;
	jit_arrive(state, pc, top, bp, true);
	walk->hotspot.safe_pc = state->pc;
	return WALK_ON;
}

/* The code is described already. `position` is for a frame of it. */
VERIFIED_ONCE int hotspot_step_by_lesson(struct runtime_walk *walk, struct unwind_state *state,
					 struct stack_reader *reader, __u32 position)
{
	if (!MAY_RUN(hotspot, walk) || !state || !reader)
		return WALK_JIT_UNSURE;
	const struct hotspot_process *jvm = &walk->process.hotspot;
	const struct lesson *lesson = &walk->lesson;

	if (!lesson_find(walk, RUNTIME_hotspot, mix(mix(walk->salt, state->pc), walk->hotspot.record.identity), state))
		return WALK_NOT_LOADED;
	if (lesson->flags & LESSON_HAS_FRAME && state->sp <= hotspot_slot(walk, state, HOTSPOT_MONITORS))
		return WALK_IN_JIT;
	__u64 pc =
		lesson->flags & LESSON_IS_PROVEN && lesson_evaluate(walk, &lesson->pc, state, reader) ? walk->term : 0;
	__u64 sp = state->sp;

	if (!hotspot_needs_no_sp(jvm, pc)) {
		if (!lesson_evaluate(walk, &lesson->sp, state, reader) || walk->term < sp + HOTSPOT_BARE_SIZE)
			pc = 0;
		sp = walk->term;
	}
	/* The time that the interpreter takes to build a frame, or to take one down, goes to the caller. */
	hotspot_push(walk, pc && hotspot_spans(&jvm->interpreter, state->pc) ? HOTSPOT_HIDDEN : position);
	if (!pc)
		return WALK_JIT_UNSURE;
	bool knows_bp = lesson_evaluate(walk, &lesson->bp, state, reader);
	jit_arrive(state, pc, sp, walk->term, knows_bp);
	return WALK_ON;
}

INLINE __u64 hotspot_frame_top(const struct runtime_walk *walk, const struct unwind_state *state)
{
	return state->sp + hotspot_blob_field(walk, JVM_BLOB_FRAME_WORDS) * 8;
}

/* These two return WALK_IN_JIT, with the position in walk->term, for a step that takes a lesson. */

VERIFIED_ONCE int hotspot_step_compiled(struct runtime_walk *walk, struct unwind_state *state,
					struct stack_reader *reader)
{
	if (!MAY_RUN(hotspot, walk) || !state || !reader)
		return WALK_JIT_UNSURE;
	__u32 offset = state->pc - walk->hotspot.blob;
	__u64 top = hotspot_frame_top(walk, state);
	enum hotspot_guess guess = HOTSPOT_NO_GUESS;

	hotspot_describe(walk, HOTSPOT_COMPILED, walk->hotspot.blob, hotspot_blob_field(walk, JVM_NMETHOD_ID), 0);
	walk->term = HOTSPOT_POSITION(offset - !state->interrupted, guess);
	if (!state->interrupted) {
		/* The return address of a frame that is to be deoptimised has been put aside. */
		if (offset == hotspot_blob_place(walk, JVM_NMETHOD_DEOPT) ||
		    offset == hotspot_blob_place(walk, JVM_NMETHOD_DEOPT_HANDLE)) {
			offset = frameless_word(reader, state->sp + hotspot_blob_field(walk, JVM_NMETHOD_ORIGINAL_PC)) -
				 walk->hotspot.blob;
			walk->term = HOTSPOT_POSITION(
				offset < hotspot_blob_place(walk, JVM_BLOB_CODE_END) ? offset - 1 : 0, guess);
		} else if (state->pc != walk->hotspot.safe_pc) {
			return WALK_IN_JIT;
		}
	} else if (runtime_word(walk, hotspot_blob_field(walk, JVM_BLOB_NAME)) == HOTSPOT_NATIVE_WRAPPER) {
		return WALK_IN_JIT;
	} else if (offset >= hotspot_blob_place(walk, JVM_NMETHOD_STUBS)) {
		/* A call of a method that is not compiled goes through a stub in the caller's blob. */
		if (offset >= hotspot_blob_place(walk, JVM_NMETHOD_HANDLERS) || !hotspot_looks_bare(state))
			return WALK_IN_JIT;
		walk->term = HOTSPOT_HIDDEN;
		top = state->sp + HOTSPOT_BARE_SIZE;
		guess = HOTSPOT_BARE;
	} else {
		__u32 complete =
			hotspot_blob_place(walk, JVM_BLOB_CODE) + hotspot_blob_field(walk, JVM_BLOB_FRAME_COMPLETE);

		guess = hotspot_guess_frame(state, runtime_word(walk, state->pc), offset < complete);
		top = guess == HOTSPOT_BARE	? state->sp + HOTSPOT_BARE_SIZE
		      : guess == HOTSPOT_PUSHED ? state->sp + HOTSPOT_LINK_SIZE
						: top;
		if (!guess || !WALKER_IS_LIVE ||
		    runtime_of_code(&walk->process, unwind_unsigned(state, frameless_word(reader, top - 8))) !=
			    RUNTIME_hotspot)
			return WALK_IN_JIT;
		walk->term |= guess;
	}
	hotspot_push(walk, walk->term);
	return hotspot_return(walk, state, reader, top, guess != HOTSPOT_BARE && guess != HOTSPOT_UNSAVED);
}

VERIFIED_ONCE int hotspot_step_stub(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(hotspot, walk) || !state || !reader)
		return WALK_JIT_UNSURE;
	__u32 offset = state->pc - walk->hotspot.blob;
	__u64 top = hotspot_frame_top(walk, state);
	enum walk_end end = WALK_ON;

	hotspot_describe(walk, HOTSPOT_STUB, walk->hotspot.blob, hotspot_blob_field(walk, JVM_BLOB_NAME), 0);
	walk->hotspot.name = runtime_word(walk, walk->hotspot.record.identity);
	walk->term = HOTSPOT_POSITION(offset - !state->interrupted, HOTSPOT_NO_GUESS);
	bool deoptimises = walk->hotspot.name == HOTSPOT_DEOPTIMIZATION || walk->hotspot.name == HOTSPOT_UNCOMMON_TRAP;

	if (state->pc == walk->process.hotspot.call_stub_return) {
		top = state->bp + HOTSPOT_LINK_SIZE;
		end = state->known & UNWIND_BIT(UNWIND_BP) ? WALK_ON : WALK_LOST_REGISTER;
	} else if (deoptimises && (state->interrupted ||
				   offset + HOTSPOT_UNPACKING_BYTES > hotspot_blob_place(walk, JVM_BLOB_CODE_END))) {
		end = WALK_JIT_UNSURE;
	} else if (!state->interrupted && walk->hotspot.name == HOTSPOT_STUB_ROUTINES &&
		   !hotspot_follows_call(runtime_word(walk, state->pc - 8))) {
		/* Nothing was called from here: it is where a virtual thread fetches more of its frames. */
		walk->term = HOTSPOT_HIDDEN;
		end = WALK_SUSPENDED;
	} else if (state->interrupted || !hotspot_blob_field(walk, JVM_BLOB_OOP_MAPS)) {
		return WALK_IN_JIT;
	}
	hotspot_push(walk, walk->term);
	return end == WALK_ON ? hotspot_return(walk, state, reader, top, true) : (int)end;
}

INLINE enum walk_end hotspot_unwind(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	const struct hotspot_process *jvm = &walk->process.hotspot;

	if (!hotspot_spans(&jvm->interpreter, state->pc) || !hotspot_is_in_own_frame(walk, state, reader)) {
		enum walk_end end = hotspot_find_blob(walk, unwind_address(state));

		if (end != WALK_ON)
			return end;
		end = hotspot_blob_field(walk, JVM_BLOB_HEADER_SIZE) == jvm->values[JVM_NMETHOD]
			      ? hotspot_step_compiled(walk, state, reader)
			      : hotspot_step_stub(walk, state, reader);
		if (end == WALK_IN_JIT)
			end = hotspot_step_by_lesson(walk, state, reader, walk->term);
		if (end != WALK_IN_JIT)
			return end;
	}
	return hotspot_step_interpreted(walk, state, reader);
}
