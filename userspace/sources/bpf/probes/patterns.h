/* The patterns of --count-calls: [FILE:]GLOB[:argN[:int]], separated by commas. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdatomic.h>
#include <stdbool.h>

#define MOST_PROBED_ARGUMENT 6 /* later ones are not passed in registers */

struct probe_pattern {
	char *text; /* as the user wrote it */
	char *module; /* or NULL */
	char *glob;
	unsigned argument; /* from 1, or 0 */
	bool is_int;
	atomic_bool has_matched; /* set by the thread that attaches, and read for the notes */
	bool module_was_seen;
};
struct probe_pattern_vec VEC(struct probe_pattern);

MUST_USE struct error *probe_patterns_parse(const struct string_vec *lists, struct probe_pattern_vec *patterns);
void probe_patterns_deinit(struct probe_pattern_vec *patterns);
/* "libz.so" stands for libz.so.1.2.13 too. */
bool probe_pattern_fits_file(const struct probe_pattern *pattern, const char *path);
bool probe_pattern_fits_name(const struct probe_pattern *pattern, const char *name);
