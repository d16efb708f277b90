/* Adds one profile to another. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Adds the samples, info, timeline and distributions of `from` to `into`, which may be empty, and so copies too.
 *
 * Metrics are matched by name. The result is weighed by a metric that both have: counted samples, when only one of
 * them has times. Durations add up, and a description in which they differ becomes unknown. A timeline is kept only
 * if both have one. If their units cannot be added, the error names them and `into` is unchanged. */
MUST_USE struct error *profile_merge(struct profile *into, const struct profile *from);
