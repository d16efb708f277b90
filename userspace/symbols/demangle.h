/* libiberty's demanglers for C++ and Rust, within bounds on time, memory and stack that they lack themselves. */
#pragma once

#include <stdbool.h>

/* NULL if the name is not valid, or is past the bounds. The caller frees it. */
char *demangle(const char *mangled, bool signatures);
