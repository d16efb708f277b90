/* The chain of sources: asks each in turn what is at an address. */
#pragma once

#include "symbols/sources.h"

struct resolution {
	/* Outermost first; there is at least one. Strings are valid until the sources are next used. The first frame's
	 * `linkage_name` is the raw name to show, or NULL if the code has none. */
	struct source_frame_vec frames;
	struct string_vec rivals; /* the raw names of other functions that have this very code */
	bool is_stub; /* the name is that of the function that a stub leads to */
	bool is_verbatim; /* the names are from an own_table: not mangled, and .part or @ mean nothing in them */
	uint64_t start; /* for code without a name: where its function starts, or else the address itself */
};

/* `start` is where the function begins, if the caller knows that, or else `address`. */
struct resolution resolve_address(struct sources *sources, uint64_t address, uint64_t offset, uint64_t start);
void resolution_deinit(struct resolution *resolution);
/* See symbolizer_each_function(). */
void resolve_each_function(struct sources *sources, function_visitor *visit, void *context);
/* The raw name that DWARF gives a frame, or NULL. */
const char *resolve_raw_name(const struct source_frame *frame);
