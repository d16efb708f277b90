/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The walk over the calls of each Lua state that a thread is running. A frame's position is the number of its
 * instruction. A coroutine's frames end in an anchor, which is the jump buffer of its resume. */
#pragma once

#include "bpf/runtimes/lua/state.h"

INLINE __u64 lua_code_size(const struct lua_call *call)
{
	return (__u32)WORD_AT(call->bytes + LUA_PROTO_CODE_COUNT) * 4ULL;
}

/* False if its parts do not agree. */
INLINE bool lua_read_call(const struct target *target, bool is_current, struct lua_call *call)
{
	struct lua_walk *lua = &target->walk->lua;
	__u64 value[2];

	if (!target_read(target, is_current, lua->head, LUA_CALL_BYTES, lua->call))
		return false;
	lua->call = WORD_AT(lua->head + LUA_CALL_PREVIOUS);
	call->status = lua->head[LUA_CALL_STATUS];
	call->proto = call->next_pc = 0;
	/* The first stands for the host, and has no function. */
	if (!lua->call)
		return true;
	target_read(target, is_current, value, sizeof(value), WORD_AT(lua->head + LUA_CALL_FUNCTION));
	call->function = value[0];
	call->type = (__u8)value[1];
	if (call->status & LUA_IS_C)
		return call->type % 16 == LUA_FUNCTION && call->type != LUA_CLOSURE;
	call->next_pc = WORD_AT(lua->head + LUA_CALL_NEXT_PC);
	call->proto = target_word(target, is_current, call->function + LUA_CLOSURE_PROTO);
	if (call->type != LUA_CLOSURE ||
	    !target_read(target, is_current, call->bytes, sizeof(call->bytes), call->proto))
		return false;
	return call->next_pc - WORD_AT(call->bytes + LUA_PROTO_CODE) <= lua_code_size(call);
}

/* The loop saves its place only before what may call or fail, so the innermost is taken from a register. */
INLINE __u32 lua_position(const struct runtime_walk *walk, const struct lua_call *call)
{
	__u64 first = WORD_AT(call->bytes + LUA_PROTO_CODE) + 4, next = call->next_pc;
	__u64 size = lua_code_size(call);

	if (!walk->wants_lines || !call->proto)
		return NO_POSITION;
	if (walk->lua.is_leaf) {
		next = 0;
		UNROLLED
		for (int i = 0; i < KEPT_REGISTERS; i++)
			next = walk->leaf.kept[i] - first < size ? walk->leaf.kept[i] : next;
	}
	return next - first < size ? (next - first) / 4 : NO_POSITION;
}

INLINE __u64 lua_hash_call(__u64 hash, const struct lua_call *call, __u64 status)
{
	hash = mix(hash, call->proto << 16 | (call->status & status));
	if (!call->proto)
		return hash;
	return mix(mix(mix(hash, WORD_AT(call->bytes + LUA_PROTO_SOURCE)), WORD_AT(call->bytes + LUA_PROTO_FIRST_LINE)),
		   WORD_AT(call->bytes + LUA_PROTO_CONSTANTS) + WORD_AT(call->bytes + LUA_PROTO_CODE_COUNT));
}

INLINE void lua_push_callee(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct lua_record *copy = &walk->lua.copy;
	__u64 key = mix(mix(mix(walk->salt, walk->window), copy->callee.function), copy->caller.next_pc);

	key = finish_id(lua_hash_call(lua_hash_call(key, &copy->callee, LUA_IS_TAIL), &copy->caller,
				      LUA_IS_HOOKED | LUA_IS_FINALIZING));
	if (!code_is_known(walk, key)) {
		copy->record = (struct code_record){ .key = key, .runtime = RUNTIME_lua, .is_lasting = true };
		copy->wants_lines = walk->wants_lines;
		if (copy->callee.proto)
			target_read_piece(target, is_current, &copy->piece, copy->source, sizeof(copy->source),
					  WORD_AT(copy->callee.bytes + LUA_PROTO_SOURCE) + LUA_STRING_TEXT);
		code_send(walk, &copy->record, sizeof(*copy));
	}
	runtime_push(walk, RUNTIME_lua, TAG_FRAME, key, lua_position(walk, &copy->callee));
	walk->lua.is_leaf = false;
	if (copy->callee.status & LUA_IS_FRESH)
		runtime_push(walk, RUNTIME_lua, TAG_LOOP, 0, LOOP_BEGAN);
}

INLINE long lua_take_call(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct lua_walk *lua = &walk->lua;

	if (walk->count + LOOP_ROOM > MAX_RUNTIME_FRAMES) {
		runtime_end_too_deep(walk, RUNTIME_lua);
		return 1;
	}
	__u64 address = lua->call;
	if (!lua_read_call(target, is_current, &lua->copy.caller)) {
		/* The innermost is beginning, or its function has been replaced by its results or by a tail call. */
		if (!lua->has_callee && lua->call && lua->call != address && lua->is_leaf) {
			lua->is_leaf = false;
			return 0;
		}
	} else if (lua->call || address == lua->state + LUA_STATE_FIRST_CALL) {
		if (lua->has_callee)
			lua_push_callee(target, is_current);
		lua->copy.callee = lua->copy.caller;
		lua->has_callee = true;
		lua->stage = lua->call ? LUA_WALKING : LUA_LEAVING;
		return 0;
	}
	runtime_push(walk, RUNTIME_lua, TAG_BROKEN, 0, 0);
	return 1;
}

/* The stack's top is where a copy takes it to be. On any other stack, a jump buffer must be near. */
INLINE void lua_begin(struct runtime_walk *walk)
{
	__u64 sp = walk->leaf.sp, to_first = walk->layout - sp, to_own = walk->thread_pointer - sp;
	__u64 size = to_first < to_own ? to_first : to_own;

	walk->lua.top = sp + (size <= LUA_LARGEST_STACK ? size : LUA_FURTHEST_SEARCH);
	walk->lua.piece_start = 1;
	walk->lua.is_leaf = true;
	lua_begin_search(&walk->lua, sp);
}

/* Returns 1 when the walk is over. */
INLINE long lua_step(const struct target *target, bool is_current)
{
	struct runtime_walk *walk = target->walk;
	struct lua_walk *lua = &walk->lua;

	if (walk->anchor) {
		runtime_place_anchor(walk, RUNTIME_lua);
	} else if (lua->stage == LUA_WALKING) {
		return lua_take_call(target, is_current);
	} else if (lua->stage == LUA_LEAVING && lua->is_main) {
		runtime_push(walk, RUNTIME_lua, TAG_LOOP, 0, LOOP_NONE);
		return 1;
	} else if (lua->stage == LUA_LEAVING) {
		__u64 outer = target_word(target, is_current, lua->jump);

		walk->anchor = outer > lua->jump ? 0 : lua->jump;
		lua->jump = outer;
		if (walk->anchor)
			lua_begin_search(lua, walk->anchor);
	} else if (lua->at < lua->until) {
		lua_search(target, is_current);
	} else if (lua->state) {
		lua->is_main = target_word(target, is_current, lua->copy.global + LUA_GLOBAL_MAIN) == lua->state;
		lua->has_callee = false;
		lua->stage = LUA_WALKING;
	} else {
		return 1;
	}
	return 0;
}
