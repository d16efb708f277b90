/* Narrows a profile to a span of its timeline. */
#pragma once

#include "profile/profile.h"

/* False if it has a metric, such as calls or bytes, of which the timeline says nothing. */
bool profile_is_timed_throughout(const struct profile *profile);

/* Replaces `*narrowed` by what lies between two times, in nanoseconds from its start, as if only that had been
 * recorded. Time that crosses an end is split. A sample counts where its middle is, and a wait wherever some of it is.
 * Metrics that have no times go, with a note. */
void profile_keep_span(struct profile **narrowed, double from, double to);
