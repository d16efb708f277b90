/* What pprof and OpenTelemetry's profiles, which grew out of it, have in common. */
#pragma once

#include "formats/input/reading.h"

/* The names that Go's profiles use, by which servers such as Pyroscope know what a column is. */
const char *terms_type_of_metric(const struct profile *profile, const char *metric);
/* The way back, so that profiles can be merged. The user may ask by either name. */
const char *terms_metric_of_type(const struct reading *reading, const char *type, enum unit unit);
/* Where the location that ends before `end` starts: a frame, with those that were inlined into it. */
size_t terms_location_start(const struct profile *profile, struct stack stack, size_t end);
/* As our own recordings name an address that has no symbol. */
string_id terms_name_address(struct profile *profile, string_id path, const struct profile_mapping *range,
			     uint64_t address);
/* Gives the frame its address, if that can be used. */
void terms_set_address(struct profile *profile, const struct profile_mapping *range, uint64_t address, bool is_ours,
		       struct frame *frame);
/* Strict readers refuse a string that is not UTF-8. The caller frees the copy. */
char *terms_valid_text(const char *text);
