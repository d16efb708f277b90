/* The kernel's tracepoints, which -e names as CATEGORY:NAME. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

/* Fills in the event. The error for an unknown one suggests others. */
MUST_USE struct error *tracepoint_describe(const char *name, struct perf_event_attr *attr);
/* Has the program run at each hit, on every CPU, until `*fd` is closed. */
MUST_USE struct error *tracepoint_attach(const char *name, const struct perf_event_attr *attr, int program, int *fd);
