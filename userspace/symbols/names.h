/* From the names that linkers use to the names that people do. */
#pragma once

#include "symbols/symbolizer.h"

enum binding { BINDING_GLOBAL, BINDING_WEAK, BINDING_LOCAL };

struct alias {
	const char *raw;
	enum binding binding;
	bool is_indirect; /* the code is its resolver */
};
struct alias_vec VEC(struct alias);

/* True for the names of C++ and Rust. */
bool names_is_mangled(const char *raw);
/* The length of `raw` without its @VERSION and without the endings that mark a piece or a clone of a function. */
size_t names_function_length(const char *raw);
/* True for the part of a function that is reached by a jump or only on some calls: .cold and .part. */
bool names_is_piece(const char *raw);
/* Negative if `a` is the better known of two names for the same code, as in strcmp. */
int names_compare_aliases(struct alias a, struct alias b);
/* True if two names for the same code seem to be two functions of the source, which a compiler or a linker folded
 * because their code is equal. No file tells those from aliases, so this goes by how aliases are customarily named. */
bool names_are_rivals(struct alias a, struct alias b);
/* True if `raw` can be the symbol of a function that DWARF calls `described`. */
bool names_fit(const char *raw, const char *described);
/* Among the names for some code, the best known first, that of the function which DWARF calls `described`. If that is
 * NULL or cannot be told, `is_certain` becomes false and the first is taken. */
struct alias names_choose(const struct alias_vec *aliases, const char *described, bool *is_certain);
/* The name that a frame shows. The caller frees it. */
NEVER_NULL char *names_display(const char *raw, const struct symbol_options *options);
