/* scripts/lint puts this before each file. The analyser of clang 14 ignores returns_nonnull, so it would follow paths
 * on which a function that made an error has succeeded. */
#pragma once

#include "base/error.h"

static inline struct error *known_error(struct error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

#define error_new(...) known_error(error_new(__VA_ARGS__))
#define error_errno(...) known_error(error_errno(__VA_ARGS__))
