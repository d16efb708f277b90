/* The writers of profile files. cli/writers.c lists them, together with those of flame/. */
#pragma once

#include "profile/writer.h"

/* Above this, speedscope's file has one entry for each distinct stack, as with `compact`. */
#define SPEEDSCOPE_MAX_ENTRIES 500000

profile_writer speedscope_write;
profile_writer folded_write;
profile_writer pprof_write; /* leaves the gzip to its output */
profile_writer landmarks_write;
profile_writer firefox_write;
profile_writer trace_write;
profile_writer otlp_write;
/* For a collector: with none of our own fields, and no times of single samples, which Pyroscope refuses. */
profile_writer otlp_write_request;
/* Its words in answer to that, which the caller frees, and the number of profiles that it rejected. */
char *otlp_read_answer(const struct byte_vec *body, bool is_success, int64_t *rejected);

/* True if one entry for each sample would be more than SPEEDSCOPE_MAX_ENTRIES, or as large as that many deep ones. */
bool speedscope_must_compact(const struct profile *profile);
