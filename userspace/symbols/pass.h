/* Names the frames of a finished profile, on any machine, from files that have the build IDs of its modules. */
#pragma once

#include "symbols/symbolizer.h"

/* Gives names, source files and inlined frames to the native frames that have an address and no source file, spelled as
 * `options` and the profile's own `naming` ask. It says on standard error what it used, and what is still unnamed and
 * why. Addresses stay. May replace `*profile`. */
void symbols_name_profile(struct profile **profile, const struct symbol_options *options);
