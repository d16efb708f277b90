/* The options that say where names come from and how frames spell them. */
#pragma once

#include "annotate/annotate.h"
#include "cli/options.h"
#include "symbols/symbolizer.h"

/* Over struct symbol_options. */
extern const struct option_row spelling_option_rows[], debug_file_option_rows[];

/* Over struct annotate_options. */
extern const struct option_row source_option_rows[];
MUST_USE struct error *source_options_check(const struct annotate_options *options);

/* Two rows of a command's groups, for the struct symbol_options at `offset`. */
// clang-format off
#define SYMBOL_OPTION_GROUPS(offset) \
	{ "Names", spelling_option_rows, offset }, \
	{ "Names", debug_file_option_rows, offset }
// clang-format on
