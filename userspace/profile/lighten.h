/* Makes a profile small enough for a store that limits the number of its records. */
#pragma once

#include "profile/profile.h"

/* What stands for the stacks of which not even the first frame was kept. */
#define MARKER_LIGHT_STACKS "[light stacks]"

/* Folds the lightest stacks into their callers until at most `max_samples` (thread, stack) pairs are left, which must
 * be 1 or more. The total of each metric stays, and so does the total of each call path that is left. A note says that
 * self values have grown. May replace `*profile`. */
void profile_lighten(struct profile **profile, size_t max_samples);
