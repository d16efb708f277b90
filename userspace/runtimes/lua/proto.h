/* What the code of a Lua function says: its lines, and what it calls each function that it calls. */
#pragma once

#include "bpf/abi/runtimes.h"
#include "runtimes/memory.h"

/* The text of a string object, cut to 255 bytes. NULL if it is not one, or is empty. */
char *lua_string_read(const struct memory *memory, uint64_t address);
/* False if the proto has been freed since the sample, so that nothing that was read through it holds. */
bool lua_proto_is_unchanged(const struct memory *memory, const struct lua_call *call);
/* Appends the line of each instruction. */
void lua_proto_lines(const struct memory *memory, const struct lua_call *call, struct u32_vec *lines);
/* The name of the local, upvalue, field or metamethod that `caller` is calling, or NULL. */
char *lua_proto_name_callee(const struct memory *memory, uint64_t global, const struct lua_call *caller);
