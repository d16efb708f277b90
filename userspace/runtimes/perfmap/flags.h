/* The runtimes that name their code only when asked to, and how to ask. */
#pragma once

#include <stdbool.h>

enum jit_runtime { JIT_NO_RUNTIME, JIT_NODE, JIT_JVM, JIT_DOTNET, JIT_RUNTIME_COUNT };

/* The runtime that the mapped file at `path` holds. */
enum jit_runtime jit_runtime_of(const char *path);
/* Prints the flags that the runtime lacked. `pid` is one process that had no map, or 0 if only bytecode lacks names. */
void jit_runtime_advise(enum jit_runtime runtime, unsigned pid);
/* Adds each runtime's flags to this process's environment, before any that the user has set there, which so win. */
void jit_runtime_set_flags(void);
