/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The step out of V8's generated code, and what its frame stands for.
 *
 * All of that code keeps a frame pointer. Below it is either a small number, the frame's type, or a context and a
 * JavaScript function. But bytecode handlers and many built-ins make no frame, so the one at the frame pointer may be
 * the caller's. A function is named only if its own frame, or its own code, says so. */
#pragma once

#include ARCH_HEADER(v8.h)

#include "bpf/runtimes/v8/heap.h"

#include "bpf/runtimes/v8/code.h"

#define V8_FRAME(walk, state, slot, reader) frameless_word(reader, (state)->bp + V8_AT(walk, FRAME_##slot))

/* Identifies the function of the frame at the frame pointer. */
VERIFIED_ONCE int v8_identify_frame(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(v8, walk) || !state || !reader || state->bp + V8_AT(walk, FRAME_FUNCTION) < state->sp ||
	    !(V8_FRAME(walk, state, MARKER, reader) & 1))
		return V8_NOTHING;
	return v8_identify(walk, v8_load(walk, V8_FRAME(walk, state, FUNCTION, reader), V8_AT(walk, FUNCTION_SHARED)));
}

/* Whether that function's frame is one of the code that was found. */
VERIFIED_ONCE int v8_frame_runs_code(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(v8, walk) || !state || !reader || !v8_found_javascript(walk))
		return false;
	if (walk->v8.code_kind == V8_AT(walk, KIND_BASELINE))
		return v8_leads_to(walk, walk->v8.code_data, V8_FRAME(walk, state, BYTECODE, reader));
	v8_find_owner(walk);
	return walk->term == walk->v8.record.shared;
}

/* For a frame with bytecode. The host reads the heap after the sample, when a function that was young may have given
 * its place to another. Bytecode is never young. */
INLINE bool v8_function_is_sure(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	return WALKER_IS_LIVE || v8_leads_to(walk, v8_load(walk, walk->v8.record.shared, V8_AT(walk, SHARED_DATA)),
					     V8_FRAME(walk, state, BYTECODE, reader));
}

/* Adds the frame's function, of whose code nothing is known. Code that was entered in a loop keeps the interpreter's
 * slots, so the caller says if the frame may be the interpreter's. */
VERIFIED_ONCE int v8_push_function(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader,
				   bool may_interpret)
{
	if (!MAY_RUN(v8, walk) || !state || !reader)
		return 0;
	__u64 offset = V8_FRAME(walk, state, OFFSET, reader), bytecode = V8_FRAME(walk, state, BYTECODE, reader);
	__u32 position = V8_COMPILED;

	if (state->bp + V8_AT(walk, FRAME_OFFSET) < state->sp) {
		position = 0;
	} else if (may_interpret && !(offset & 1) && v8_type_of(walk, bytecode) == V8_AT(walk, TYPE_BYTECODE)) {
		/* The interpreter keeps the offset in a register, from the tagged pointer to the array. */
		if (state->interrupted && state->registers[V8_BYTECODE_REGISTER] == bytecode)
			offset = state->registers[V8_OFFSET_REGISTER];
		position = v8_number(offset) + 2 - V8_AT(walk, BYTECODE_START);
		position = walk->wants_lines && position < V8_COMPILED ? position : 0;
	} else if (walk->count || !may_interpret) {
		/* What it called may have been called by a function that was inlined into it. */
		v8_push(walk, V8_UNREADABLE, 0);
	}
	return v8_push(walk, v8_function_is_sure(walk, state, reader) ? V8_FUNCTION : V8_UNREADABLE, position);
}

/* For the code that was found, in its own frame. */
INLINE void v8_push_code(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	enum v8_kind kind = V8_OPTIMISED;

	if (walk->v8.code_kind == V8_AT(walk, KIND_BASELINE))
		kind = !v8_function_is_sure(walk, state, reader) ? V8_UNREADABLE
		       : walk->wants_lines			 ? V8_BASELINE
								 : V8_FUNCTION;
	v8_push(walk, kind, kind > V8_FUNCTION ? unwind_address(state) - walk->v8.start : V8_COMPILED);
}

INLINE void v8_push_label(struct runtime_walk *walk, __u64 marker)
{
	enum v8_label label = V8_BUILTIN;

	if (walk->v8.start ? walk->v8.code_kind == V8_AT(walk, KIND_REGEXP)
			   : marker && marker == 2ULL * V8_AT(walk, MARKER_REGEXP))
		label = V8_REGEXP;
	else if (marker < 128 && !(walk->process.v8.markers >> marker / 2 & 1))
		label = V8_WEBASSEMBLY;
	walk->met_unnamed_code |= label != V8_BUILTIN;
	v8_push(walk, V8_LABELS, label);
}

/* For interrupted code that has no frame: sets walk->term to what may be its return address. */
VERIFIED_ONCE int v8_find_return(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(v8, walk) || !state || !reader)
		return false;
	walk->term = v8_return_address(state, reader);
	__u64 call = runtime_word(walk, walk->term - 8);

	return v8_follows_call(call) && !v8_follows_dispatch(call);
}

VERIFIED_ONCE int v8_return(struct unwind_state *state, struct stack_reader *reader)
{
	if (!state || !reader)
		return false;
	v8_leave_frameless(state, reader);
	return true;
}

INLINE bool v8_returns_to_interpreter(struct runtime_walk *walk, __u64 address)
{
	return v8_follows_dispatch(runtime_word(walk, address - 8));
}

/* Steps out of a prologue or an epilogue, or else adds the caller. While an epilogue drops arguments, the return
 * address is in a register, and the word in its place may be left from an earlier call. So it must agree with the
 * frame. */
INLINE bool v8_leave_edge(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	bool has_address = v8_find_return(walk, state, reader);
	bool is_function = v8_identify_frame(walk, state, reader) == V8_FUNCTION;

	if (has_address) {
		v8_find_code(walk, walk->term - 1);
		if (is_function ? v8_frame_runs_code(walk, state, reader) : !v8_found_javascript(walk))
			return v8_return(state, reader);
	}
	if (is_function)
		v8_push_function(walk, state, reader, !has_address && v8_returns_to_interpreter(walk, walk->term));
	else if (has_address)
		v8_push(walk, V8_UNREADABLE, 0);
	return false;
}

/* By the time that the host looks, other code may be at the pc, and would pass for a callee that has no frame yet. A
 * copy brings the instructions that were there. */
INLINE bool v8_code_was_replaced(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	__u64 then;

	return !WALKER_IS_LIVE && state->interrupted && stack_read(reader, state->pc - 1, &then) &&
	       then != runtime_word(walk, state->pc - 1);
}

/* Adds frames. True if it has also taken the step; otherwise that is by the frame pointer. */
VERIFIED_ONCE int v8_describe(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!MAY_RUN(v8, walk) || !state || !reader)
		return false;
	enum v8_kind frame = v8_identify_frame(walk, state, reader);

	walk->caller_is_generated = frame == V8_FUNCTION;
	walk->v8.start = 0;
	walk->v8.has_function &= walk->count != 0;
	bool is_dispatching = !state->interrupted && frame != V8_NOTHING && v8_returns_to_interpreter(walk, state->pc);

	if (state->interrupted || (frame != V8_NOTHING && !is_dispatching))
		v8_find_code(walk, unwind_address(state));
	if (v8_code_was_replaced(walk, state, reader)) {
		v8_push(walk, V8_UNREADABLE, 0);
		return false;
	}
	if (frame == V8_FUNCTION && v8_frame_runs_code(walk, state, reader)) {
		v8_push_code(walk, state, reader);
		return false;
	}
	if (v8_found_javascript(walk) && (!state->interrupted || frame == V8_UNREADABLE)) {
		/* The collector has moved the function, and frame and code do not agree yet. */
		v8_find_owner(walk);
		if (walk->v8.code_kind != V8_AT(walk, KIND_BASELINE))
			frame = v8_identify(walk, walk->term);
		if (WALKER_IS_LIVE && frame == V8_FUNCTION)
			v8_push_code(walk, state, reader);
		else
			v8_push(walk, V8_UNREADABLE, 0);
		return false;
	}
	if (v8_found_javascript(walk)) {
		/* A prologue or an epilogue. Baseline code does not know its function, so its time goes to the caller.
		 */
		walk->term = 0;
		if (walk->v8.code_kind != V8_AT(walk, KIND_BASELINE))
			v8_find_owner(walk);
		if (v8_identify(walk, walk->term) == V8_FUNCTION)
			v8_push(walk, V8_FUNCTION, V8_COMPILED);
		else
			v8_push(walk, V8_LABELS, V8_HIDDEN);
		return state->bp + V8_AT(walk, FRAME_FUNCTION) >= state->sp && v8_leave_edge(walk, state, reader);
	}
	if (frame == V8_NOTHING || (walk->v8.start && walk->v8.code_kind == V8_AT(walk, KIND_REGEXP))) {
		v8_push_label(walk, state->bp > state->sp ? V8_FRAME(walk, state, MARKER, reader) : 0);
		return unwind_is_frameless(state, reader) && v8_find_return(walk, state, reader) &&
		       v8_return(state, reader);
	}
	if (frame == V8_UNREADABLE) {
		v8_push(walk, V8_UNREADABLE, 0);
		return false;
	}
	/* A built-in may have pushed anything, so a return address counts only in the code of the frame's function. */
	if (state->interrupted && v8_find_return(walk, state, reader)) {
		v8_find_code(walk, walk->term - 1);
		if (v8_frame_runs_code(walk, state, reader)) {
			v8_push(walk, V8_LABELS, V8_BUILTIN);
			return v8_return(state, reader);
		}
	}
	/* Code may not be found while it is being moved, or once it has been freed. But the innermost function may be
	 * the interpreter's with any pc, as when the deoptimiser has just made its frame. */
	v8_push_function(walk, state, reader,
			 state->interrupted || is_dispatching || (WALKER_IS_LIVE && !walk->v8.has_function));
	return false;
}

VERIFIED_ONCE int v8_leave_deoptimiser(struct runtime_walk *walk, struct unwind_state *state,
				       struct stack_reader *reader)
{
	__u64 frame = MAY_RUN(v8, walk) && state && reader && !state->interrupted
			      ? v8_find_moved_frame(walk, state, reader)
			      : 0;

	if (!frame || v8_identify(walk, v8_load(walk, runtime_word(walk, frame + V8_AT(walk, FRAME_FUNCTION)),
						V8_AT(walk, FUNCTION_SHARED))) != V8_FUNCTION)
		return WALK_NO_FRAME_POINTER;
	v8_push(walk, V8_FUNCTION, V8_COMPILED);
	jit_arrive(state, runtime_word(walk, frame + 8), state->sp, runtime_word(walk, frame), true);
	return WALK_ON;
}

INLINE enum walk_end v8_unwind(struct runtime_walk *walk, struct unwind_state *state, struct stack_reader *reader)
{
	if (!(state->known & UNWIND_BIT(UNWIND_BP)))
		return WALK_NO_FRAME_POINTER;
	if (state->bp < state->sp)
		return WALKER_IS_LIVE ? v8_leave_deoptimiser(walk, state, reader) : WALK_NO_FRAME_POINTER;
	return v8_describe(walk, state, reader) ? WALK_ON : unwind_by_frame_pointer(state, reader);
}
