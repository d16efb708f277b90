/* The options that say where names come from and how frames spell them. */
#pragma once

#include "cli/options.h"
#include "symbols/symbolizer.h"

/* Over struct symbol_options. */
extern const struct option_row symbol_option_rows[];
