/* Questions about a profile's metrics, and the choice of the one that is drawn, sorted and written. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "profile/profile.h"

const char *metric_name(const struct profile *profile, int metric);
/* "count", "nanoseconds", "bytes", or a foreign file's own word. */
const char *metric_unit_name(const struct profile *profile, int metric);
/* A value in the unit that reads best. */
struct short_text metric_text(enum unit unit, double value);
bool metric_is_lower_bound(const struct profile *profile, const char *name);
/* False for those that serve statistics: a sum of them over a function would mean nothing. */
bool metric_is_weight(const char *name);
/* Makes `name` the default metric, and keeps the timeline's weights true. The error lists the metrics that exist. */
MUST_USE struct error *metric_select(struct profile *profile, const char *name);
/* The name of a metric by which both profiles can be weighed: the default of one, which the other has too.
 * The error names what each of them measures. The name lives as long as both profiles. */
MUST_USE struct error *metric_in_common(const struct profile *a, const struct profile *b, const char **name);
