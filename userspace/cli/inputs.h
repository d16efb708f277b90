/* The profiles that a command was asked to read. */
#pragma once

#include "base/error.h"
#include "symbols/symbolizer.h"

struct input_options {
	const char *metric; /* --metric, or NULL. It is not applied, but picks the event where a file has several. */
	const struct symbol_options *symbols; /* to name frames with, or NULL */
	bool keeps_addresses;
	bool needs_times, needs_lines; /* for perf.data, whose profile is made as it is read */
};

/* `symbols` if it has --debug-dir or --debuginfod, and otherwise NULL. */
static inline const struct symbol_options *inputs_symbols_if_asked(const struct symbol_options *symbols)
{
	return symbols->debug_dirs.len || symbols->debuginfod ? symbols : NULL;
}

/* Reads files of any format, or "-" for standard input, and merges them into one profile, which the caller owns.
 * Skipped lines and the like are reported on standard error. */
MUST_USE struct error *inputs_read(const char *const *paths, size_t count, const struct input_options *options,
				   struct profile **out);
