/* The names that functions have in package.loaded, such as "string.rep". */
#pragma once

#include "bpf/abi/runtimes.h"
#include "runtimes/memory.h"

/* NULL if it is not there. `kept` holds an index from one call to the next, and is at first NULL. */
char *lua_modules_name(void **kept, const struct memory *memory, const struct lua_record *record);
void lua_modules_destroy(void *kept);
