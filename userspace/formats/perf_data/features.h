/* What perf notes of a recording: in sections after a file's records, or in records of its own in a pipe. */
#pragma once

#include "formats/perf_data/file.h"

/* True for the features that perf_feature_read() uses. */
bool perf_feature_is_wanted(uint64_t feature);
MUST_USE struct error *perf_feature_read(struct reading *reading, struct perf_file *file, uint64_t feature,
					 struct cursor bytes);
/* The body of one record of a build ID. */
MUST_USE struct error *perf_build_id_read(struct reading *reading, struct perf_file *file, uint16_t misc,
					  struct cursor body);
