/* Allocation and scope-based clean-up.
 *
 * These never return NULL. When memory runs out they print one line and exit with EXIT_TROUBLE, unless mem_insure() was
 * called. That is safe because outputs have no name until they are complete and the kernel drops BPF objects with their
 * descriptors.
 * Release everything with free(). */
#pragma once

#include "base/wary.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* The exit status of a failure. 1 is kept for an answer of "no", as in diff(1). */
#define EXIT_TROUBLE 2

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(mem_free_at)
#define AUTO_CLOSE CLEANUP(fd_close_at)
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Defines AUTO(name), which calls the NULL-safe name_destroy() when a `struct name *` leaves its scope. */
#define DEFINE_AUTO(name)                                                                                              \
	static inline void name##_destroy_at(struct name **at)                                                         \
	{                                                                                                              \
		name##_destroy(*at);                                                                                   \
	}
#define AUTO(name) CLEANUP(name##_destroy_at) struct name *

/* Takes a pointer out of a variable that would otherwise clean it up. */
#define TAKE(pointer)                                                                                                  \
	({                                                                                                             \
		__typeof__(pointer) taken_ = (pointer);                                                                \
		(pointer) = NULL;                                                                                      \
		taken_;                                                                                                \
	})

/* For a program with something to lose. It sets two reserves aside. The first allocation that fails is tried again with
 * one of them, after which mem_was_short() is true. The next calls `last_resort`, on its own thread, with the other. */
void mem_insure(void (*last_resort)(void *context), void *context);
bool mem_was_short(void);
_Noreturn void mem_exhausted(void);
/* For a library's allocation: returns `pointer` unless it is NULL. */
NEVER_NULL void *mem_check(void *pointer);
NEVER_NULL void *mem_alloc(size_t size); /* zeroed */
NEVER_NULL void *mem_array(size_t count, size_t size); /* zeroed */
NEVER_NULL void *mem_resize(void *old, size_t count, size_t size); /* new bytes are not zeroed */
NEVER_NULL void *mem_copy(const void *bytes, size_t size); /* followed by a NUL byte */
NEVER_NULL char *mem_string(const char *text);
NEVER_NULL __attribute__((format(printf, 1, 2))) char *mem_printf(const char *format, ...);
NEVER_NULL __attribute__((format(printf, 1, 0))) char *mem_vprintf(const char *format, va_list args);

static inline void mem_free_at(void *at)
{
	free(*(void **)at);
}

static inline void fd_close_at(const int *at)
{
	if (*at >= 0)
		wary_close(*at);
}
