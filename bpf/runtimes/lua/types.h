/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What BPF and the host share about Lua 5.4. The walk itself is in walk.h. */
#pragma once

#include "bpf/runtimes/lua/layout.h"

struct lua_process {
	__u64 text, text_size; /* of the file that holds Lua */
};

/* A function that is running. */
struct lua_call {
	__u64 function, type; /* as in a value */
	__u64 proto; /* 0 for a C function */
	__u64 next_pc;
	__u64 status;
	__u8 bytes[LUA_PROTO_BYTES]; /* of the proto */
};

/* A function has no name of its own. The host looks for one among the modules, and in the code of its caller. */
struct lua_record {
	struct code_record record;
	__u64 global, wants_lines;
	struct lua_call callee, caller;
	struct memory_piece piece;
	char source[256];
};

enum lua_stage { LUA_SEARCHING, LUA_WALKING, LUA_LEAVING };

#define LUA_PIECE 1024

struct lua_walk {
	__u64 top; /* of the C stack */
	__u64 floor; /* the states whose jump buffers are below this have been walked */
	__u64 at, until, near_until, tried; /* of the search */
	__u64 state, jump, call; /* the innermost that was found, its buffer, and its next call */
	__u32 stage, is_main, has_callee, is_leaf;
	__u64 piece_start;
	__u8 piece[LUA_PIECE + 8];
	__u8 head[LUA_STATE_FIRST_CALL];
	struct lua_record copy;
};
