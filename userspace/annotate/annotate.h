/* Divides functions' weights among their lines and instructions, from a profile's lines or addresses, the binaries that
 * it was recorded from, and their source files. */
#pragma once

#include "profile/functions.h"
#include "profile/listing.h"
#include "symbols/symbolizer.h"

struct annotate_options {
	struct string_vec source_dirs;
	bool instructions;
	bool is_for_others; /* the result is written to a file, so a source that is private to another user is left out
			     */
};

/* Adds a listing for each function in `chosen` that has any weight, heaviest first. */
void annotate_functions(const struct profile *profile, const struct functions *functions, const struct u32_vec *chosen,
			const struct annotate_options *options, const struct symbol_options *symbols,
			struct listings *listings);
/* The same for the hottest that have a source file. */
void annotate_hottest(const struct profile *profile, const struct annotate_options *options,
		      const struct symbol_options *symbols, struct listings *listings);
