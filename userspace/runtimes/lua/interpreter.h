/* Recognising Lua in a library, or in a program that has it linked in. It needs no symbols. */
#pragma once

#include "runtimes/loops.h"

struct lua_recognition {
	struct loop_recognition loops;
	struct lua_process process; /* for a bias of 0 */
};

bool lua_is_named_so(const char *path);
struct recognition *lua_recognise(struct elf_file *elf);
