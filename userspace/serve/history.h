/* The last minutes of samples, bounded in both time and memory.
 *
 * Each part holds its own copy of every name, so parts that are no longer recent are merged into longer ones. */
#pragma once

#include "profile/profile.h"

struct history_part {
	struct profile *profile;
	uint64_t start, end;
	size_t bytes; /* an estimate */
};

struct history {
	uint64_t max_span; /* nanoseconds */
	size_t max_bytes; /* the newest part is kept whatever its size */
	struct VEC(struct history_part) parts; /* oldest first */
};

void history_deinit(struct history *history);
/* Takes `slice`, which follows the one before and ends at the time `end`. */
void history_add(struct history *history, struct profile *slice, uint64_t end);
/* Adds the last `span` to `into`, rounded to whole parts. The profile's duration says what it got. */
void history_read(const struct history *history, uint64_t span, struct profile *into);
