/* A function's weight by line and by instruction. annotate/ makes these, and the report and the page show them. */
#pragma once

#include "profile/profile.h"

#define LISTING_UNPLACED "[on no line of this file]"

/* Self weight is that of the function's own code, with what was inlined into it. Total has its calls too. */
struct listing_weight {
	double self, total;
};

struct listing_line {
	uint32_t number;
	struct listing_weight weight;
	const char *text; /* with tabs expanded; NULL if the source is not here */
};

struct listing_instruction {
	uint64_t address;
	struct listing_weight weight;
	uint32_t line; /* of the function, or 0 */
	const char *text;
	const char *inlined; /* the innermost function that it came from, with its place; or NULL */
};

struct code_listing {
	uint32_t function; /* a number in the profile's struct functions */
	const char *name, *module, *file; /* as the profile has them, and only as long as it lives */
	uint32_t start_line;
	bool ran_in_container;
	struct listing_weight weight;
	struct listing_weight unplaced; /* what is on none of its lines */
	const char *path; /* where the source was found, or NULL */
	struct VEC(struct listing_line) lines; /* rising, with gaps in a long function */
	struct VEC(struct listing_instruction) instructions;
	struct string_vec notes;
	const char *lines_problem, *instructions_problem; /* why there are none, or NULL */
};

/* Zeroed at first. */
struct listings {
	struct VEC(struct code_listing) list;
	struct interner texts;
};

#define AUTO_LISTINGS CLEANUP(listings_deinit) struct listings

void listings_deinit(struct listings *listings);
/* The text lives as long as the listings. */
__attribute__((format(printf, 2, 3))) const char *listings_printf(struct listings *listings, const char *format, ...);
