/* Turns a window's locations and stacks into a profile's frames. Each location is named once. */
#pragma once

#include "capture/window.h"
#include "runtimes/runtime.h"
#include "symbols/symbolizer.h"

/* What the runtimes keep from one window to the next. It must not move. */
struct runtime_states {
	struct runtime_options options;
	void *of[RUNTIME_COUNT];
};

struct namer {
	struct symbolizer *symbolizer;
	const struct runtime_states *runtimes;
	const struct window *window;
	struct profile *profile;
	enum patience patience;

	struct frame_run *runs; /* for each location */
	struct u32_vec frames; /* the runs' frames */
};

/* The caller has set the first five fields. */
void namer_init(struct namer *namer);
void namer_deinit(struct namer *namer);

/* Appends the frames of a stack that was sampled at `moment`, as window_moment() gives it, root first. False, only with
 * some patience, if one has no name yet but may get one. */
bool namer_append(struct namer *namer, const struct raw_stack *stack, struct interval moment, struct u32_vec *frames);
