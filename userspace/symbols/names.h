/* From the names that linkers use to the names that people do. */
#pragma once

#include "symbols/symbolizer.h"

enum binding { BINDING_GLOBAL, BINDING_WEAK, BINDING_LOCAL };

struct alias {
	const char *raw;
	enum binding binding;
};

/* True for the names of C++ and Rust. */
bool names_is_mangled(const char *raw);
/* The length of `raw` without its @VERSION and without the endings that mark a piece or a clone of a function. */
size_t names_function_length(const char *raw);
/* True for the part of a function that is reached by a jump or only on some calls: .cold and .part. */
bool names_is_piece(const char *raw);
/* Negative if `a` is the better known of two names for the same code, as in strcmp. */
int names_compare_aliases(struct alias a, struct alias b);
/* The name that a frame shows. The caller frees it. */
NEVER_NULL char *names_display(const char *raw, const struct symbol_options *options);
