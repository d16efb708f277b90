/* What other profilers' formats have no place for, as JSON: the recording's facts, its metrics and its distributions.
 * Each format that we read back whole carries it. */
#pragma once

#include "base/json.h"
#include "profile/profile.h"

/* Raise it only for a change that an older flametap would misread. Readers skip the keys that they do not know. */
#define INFO_VERSION 1

/* Each of these writes members into an object that is open. */
void info_write(struct json *json, const struct profile *profile);
void info_write_frame(struct json *json, const struct profile *profile, const struct frame *frame);
void info_write_thread(struct json *json, const struct profile *profile, const struct thread *thread);
/* What info_write() writes, as an object of its own, for the formats that are not JSON. The caller frees it. */
struct byte_vec info_as_bytes(const struct profile *profile);

/* "count", "nanoseconds", "bytes", or the metric's own word. */
const char *info_unit_name(const struct profile *profile, const struct metric *metric);
