/* Turns a sample into frames: the kernel's call chain, and the user's, or a walk over the copy of its stack. */
#pragma once

#include "replay/kernel.h"
#include "replay/places.h"

/* The owner sets the first two fields. */
struct sample_stacks {
	struct places *places;
	struct recorded_kernel *kernel;
	struct u64_vec user, system; /* addresses, leaf first */
	struct u32_vec frames; /* the result, root first */
};

/* It also counts the stack in the profile's accounts. `misc` is the record's. */
void sample_stacks_make(struct sample_stacks *stacks, const struct perf_event *event, uint16_t misc,
			const struct perf_sample *sample, const struct address_space *space);
void sample_stacks_deinit(struct sample_stacks *stacks);
