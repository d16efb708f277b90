/* Finds a function's source file, and gives its lines their text. */
#pragma once

#include "annotate/annotate.h"

/* The listing has the lines that have weight, and gets those around them. `built` is the time of the binary, in
 * nanoseconds since 1970, or 0. */
void source_text_add(const struct profile *profile, const struct annotate_options *options, uint64_t built,
		     struct listings *listings, struct code_listing *listing);
