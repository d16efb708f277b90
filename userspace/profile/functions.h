/* Which frames of a profile are one function: those with the same name, module, file and start. */
#pragma once

#include "profile/profile.h"

/* Functions are numbered from 0 in the order of their names, so the numbers do not depend on the order of the input. */
struct functions {
	size_t count;
	uint32_t *of_frame; /* each frame's function */
	uint32_t *frame; /* a frame for each function: one that is not inlined if there is one, with the lowest line */
};

/* It knows the frames that the profile has now. */
NEVER_NULL struct functions *functions_create(const struct profile *profile);
void functions_destroy(struct functions *functions);
DEFINE_AUTO(functions)

/* True if a runtime compiled any frame, so that a compiled share means something. */
bool profile_has_tiers(const struct profile *profile);
/* True for MARKER_BLOCKED and its like. */
bool profile_frame_is_wait(const struct profile *profile, uint32_t frame);
/* True for the kernel's functions in which every wait ends. */
bool function_is_scheduler(const char *name);
/* The position of the MARKER_WAKER_PREFIX frame, or the depth if there is none. */
size_t profile_find_waker(const struct profile *profile, struct stack stack);
