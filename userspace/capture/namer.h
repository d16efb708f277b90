/* Turns a window's locations and stacks into a profile's frames. Each location is named once. */
#pragma once

#include "capture/window.h"
#include "runtimes/perfmap/jits.h"
#include "symbols/symbolizer.h"

struct namer {
	struct symbolizer *symbolizer;
	struct jits *jits;
	const struct window *window;
	struct profile *profile;
	bool may_wait; /* names that are missing can be asked for again later */

	struct frame_run *runs; /* for each location */
	struct u32_vec frames; /* the runs' frames */
	struct translation *named;
};

/* The caller has set the first five fields. */
void namer_init(struct namer *namer);
void namer_deinit(struct namer *namer);

/* Appends the stack's frames, root first. False, only with `may_wait`, if one has no name yet but may get one. */
bool namer_append(struct namer *namer, const struct raw_stack *stack, struct u32_vec *frames);
