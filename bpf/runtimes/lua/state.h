/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finding the Lua states that a thread is running, innermost first.
 *
 * No variable points to them. But a protected call, and so every resume, keeps its state in its native frame, and the
 * state points back to a jump buffer there. A word on the stack that leads to such a pair is the proof. */
#pragma once

#define LUA_FURTHEST_SEARCH (32 << 10)
#define LUA_ADDRESS_BITS ((1ULL << 48) - 1) /* above them, arm64 may sign a return address */
#define LUA_LARGEST_STACK (64 << 20)
#define LUA_LARGEST_FRAME 320 /* of a protected call */

INLINE void lua_begin_search(struct lua_walk *lua, __u64 floor)
{
	lua->floor = floor;
	lua->at = floor & -8ULL;
	lua->until = floor + LUA_FURTHEST_SEARCH < lua->top ? floor + LUA_FURTHEST_SEARCH : lua->top;
	lua->near_until = floor + LUA_LARGEST_FRAME;
	lua->jump = lua->top;
	lua->state = lua->tried = 0;
	lua->stage = LUA_SEARCHING;
}

INLINE void lua_try_state(const struct target *target, bool is_current, __u64 state)
{
	struct lua_walk *lua = &target->walk->lua;

	lua->tried = state;
	target_read(target, is_current, lua->head, sizeof(lua->head), state);
	__u64 jump = WORD_AT(lua->head + LUA_STATE_JUMP);
	if (lua->head[LUA_OBJECT_TYPE] != LUA_THREAD || jump <= lua->floor || jump >= lua->jump)
		return;
	lua->state = state;
	lua->jump = jump;
	lua->call = WORD_AT(lua->head + LUA_STATE_CALL);
	lua->copy.global = WORD_AT(lua->head + LUA_STATE_GLOBAL);
	lua->until = jump < lua->until ? jump : lua->until;
	/* Only a C function can have resumed another. */
	if (!(target_word(target, is_current, lua->call + LUA_CALL_BYTES - 8) >> LUA_CALL_STATUS % 8 * 8 & LUA_IS_C))
		lua->until = 0;
}

/* Looks at one word. Only those that follow a return address in Lua's file are worth a read. */
INLINE void lua_search(const struct target *target, bool is_current)
{
	const struct lua_process *process = &target->walk->process.lua;
	struct lua_walk *lua = &target->walk->lua;
	__u64 at = lua->at, start = at & -(__u64)LUA_PIECE;

	if (start != lua->piece_start)
		target_read(target, is_current, lua->piece, LUA_PIECE, start);
	lua->piece_start = start;
	lua->at += 8;
	__u64 word = WORD_AT(lua->piece + at % LUA_PIECE);
	if ((word & LUA_ADDRESS_BITS) - process->text < process->text_size)
		lua->near_until = at + LUA_LARGEST_FRAME;
	else if (at < lua->near_until && !(word & (~LUA_ADDRESS_BITS | 7)) && word >> 20 && word != lua->tried &&
		 word != lua->state && (word < target->walk->leaf.sp - ARCH_SMALLEST_PAGE || word > lua->top))
		lua_try_state(target, is_current, word);
}
