/* The binaries of a profile's frames, as they can be found here, and what is at their addresses. */
#pragma once

#include "symbols/module.h"

struct recorded_program {
	struct symbol_options options;
	char *cache; /* perf's folder for it */
	struct symbol_context *context;
	struct module *module; /* NULL if it is not here */
	struct error *problem; /* why it is not, or has no lines; or NULL */
};

/* The owner sets the first two fields. */
struct programs {
	const struct profile *profile;
	const struct symbol_options *options;
	struct table by_build; /* -> struct recorded_program * */
	struct profile *scratch; /* holds the frames that are found */
	struct u32_vec chain;
};

void programs_deinit(struct programs *programs);
/* Another build than the frame's is never used. */
const struct recorded_program *programs_open(struct programs *programs, const struct frame *frame);
/* The address that the program's symbols use. False if the frame has none, or the program is not here. */
bool programs_address(struct programs *programs, const struct frame *frame, uint64_t *address);
/* Fills `chain` with frames of `scratch`: the function at an address, and those inlined there, with their lines. */
void programs_resolve(struct programs *programs, const struct recorded_program *program, uint64_t address);
/* The frame of `chain` at `depth` if that is the function of `frame`, which is the profile's; or else the innermost
 * that is; or NULL. */
const struct frame *programs_find_in_chain(const struct programs *programs, const struct frame *frame, size_t depth);
