/* Names for code that is in no file, from what each process's runtime has written. The collecting thread owns this. */
#pragma once

#include "capture/options.h"
#include "process/image.h"
#include "runtimes/perfmap/runtimes.h"

struct jits {
	const struct capture_options *options;
	struct table processes;
	uint64_t round;
	uint32_t unnamed[JIT_RUNTIME_COUNT]; /* a process of each runtime that had no map, or 0 */
};

/* For the draining thread, when a stack has anonymous code: fills image->owner while the process lives. */
void jits_learn_owner(struct image *image);

void jits_init(struct jits *jits, const struct capture_options *options);
void jits_deinit(struct jits *jits);
/* Call it before each window. A process's files are then read once more, when its code is next asked for. */
void jits_begin_round(struct jits *jits);
/* Appends a frame for the address. With `may_wait`, returns false instead if its name may yet appear. */
bool jits_name(struct jits *jits, const struct image *image, uint64_t address, uint64_t time, bool may_wait,
	       struct profile *profile, struct u32_vec *frames);
/* True for a native frame that only carries out the bytecode of its caller, and is hidden. */
bool jits_hides(const struct jits *jits, const struct profile *profile, uint32_t frame);
void jits_print_advice(const struct jits *jits, const struct profile *profile);
