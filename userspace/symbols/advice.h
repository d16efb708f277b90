/* Tells the user which modules lack symbols, and how to get them. */
#pragma once

#include "symbols/symbolizer.h"

void advice_print(const struct profile *profile, const struct symbol_options *options);
