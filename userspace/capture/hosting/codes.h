/* The code objects that runtimes' frames refer to, by their keys. The draining thread owns the table. */
#pragma once

#include "capture/hosting/hosts.h"

/* Any thread may hold one. It does not change once the errands that were added before it was found have finished. */
struct code {
	atomic_uint references;
	const struct runtime *runtime;
	void *_Atomic decoded; /* NULL if it could not be read */
	bool is_pending, is_lasting, is_marks;
	uint8_t failures;
	uint32_t first_window, window; /* that it was sent in */
	uint64_t time; /* of the last */
};

struct codes {
	/* Set by the owner. */
	const struct hosts *hosts;
	struct errands *errands;

	struct table by_key; /* -> struct code * */
	void *kept[RUNTIME_COUNT]; /* only errands touch these */
};

void codes_init(struct codes *codes);
void codes_deinit(struct codes *codes);
/* Has the record decoded, unless it has been. */
void codes_add(struct codes *codes, const struct code_record *record, size_t size);
/* Never NULL. Valid until the next trim; retain it for longer. */
struct code *codes_find(struct codes *codes, const struct runtime_frame *frame);
/* When no more stacks will come for this window. */
void codes_trim(struct codes *codes, uint32_t window);

struct code *code_retain(struct code *code);
void code_release(struct code *code);
bool code_refutes(const struct code *code, uint32_t position);
/* Appends the frames at a position, outermost first, or a marker if the code could not be read. */
void code_frames(const struct code *code, uint32_t position, const struct runtime_options *options,
		 struct profile *profile, struct u32_vec *frames);
