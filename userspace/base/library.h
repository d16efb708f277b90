/* Libraries that are loaded only when they are needed, since each would cost every start some milliseconds.
 *
 * A .def file lists a library's functions as FUNCTION(name). It gives a struct of pointers with LIBRARY_POINTER, their
 * names with LIBRARY_NAME, and the static build's table in scripts/dist/static.c. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define LIBRARY_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define LIBRARY_NAME(name) #name,

/* Fills `pointers`, a struct of `count` functions of `file` or of what that needs. The library is never unloaded. */
MUST_USE struct error *library_load(const char *file, const char *const *names, size_t count, void *pointers);

/* Only the static build defines it. */
__attribute__((weak)) void *library_built_in(const char *name);
