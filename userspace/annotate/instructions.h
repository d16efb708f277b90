/* Disassembles the code of a function, or of those that it was inlined into. */
#pragma once

#include "annotate/programs.h"
#include "profile/listing.h"

/* A sampled instruction, or the last byte of a call. */
struct hit {
	uint64_t address;
	struct listing_weight weight;
	bool is_inlined;
};
struct hit_vec VEC(struct hit);

/* `function` is a frame of the profile, and `hits` are in its program, in rising order. */
MUST_USE struct error *instructions_add(struct programs *programs, const struct frame *function,
					const struct hit_vec *hits, struct listings *listings,
					struct code_listing *listing);
