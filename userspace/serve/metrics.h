/* The server's counters, in Prometheus's text format. Any thread may call these. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

struct metrics;

NEVER_NULL struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);

/* Counts one collection's samples, and notes the size of the BPF maps. */
void metrics_add(struct metrics *metrics, const struct profile *slice, uint64_t kernel_bytes);
/* Nanoseconds since the last metrics_add(), or since the start. */
uint64_t metrics_silence(struct metrics *metrics);
void metrics_write(struct metrics *metrics, size_t requests, struct output *out);

/* For counters that are kept elsewhere. A family's lines, which have labels, follow it. */
void metrics_write_one(struct output *out, const char *name, double value, const char *help);
void metrics_write_family(struct output *out, const char *name, const char *help);
