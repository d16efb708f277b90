/* The profiles that a command was asked to read. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Reads files of any format, or "-" for standard input, and merges them into one profile, which the caller owns.
 * Skipped lines and the like are reported on standard error. `metric` is --metric, or NULL. It is not applied
 * here, but picks the event where a file has samples of several. */
MUST_USE struct error *inputs_read(const char *const *paths, size_t count, const char *metric, struct profile **out);
