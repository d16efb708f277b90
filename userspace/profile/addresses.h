/* Frames with addresses split a function's samples by instruction. Views need none of that, and are quicker without. */
#pragma once

#include "profile/profile.h"

bool profile_has_addresses(const struct profile *profile);
/* A copy without addresses, with its ticks in the same order. `samples` may be NULL, or gets each one's new number. */
NEVER_NULL struct profile *profile_without_addresses(const struct profile *profile, uint32_t *samples);
/* May replace `*profile`. */
void profile_forget_addresses(struct profile **profile);

/* True for a name such as [libfoo.so+0x1a20], [0x1a20] or perf's [libfoo.so], which stands in for one. */
bool profile_frame_is_unnamed(const struct profile *profile, const struct frame *frame);
