/* The events that can be sampled, and how to ask perf for each. */
#pragma once

#include "capture/capture.h"

#include <linux/perf_event.h>

#define EVENT_CPU_CLOCK "cpu-clock"

/* Describes the event of `options`, whose frequency is set. It fails for an unknown event, or a rate that the kernel
 * does not allow. */
MUST_USE struct error *event_describe(const struct capture_options *options, struct perf_event_attr *attr);
/* Why perf_event_open refused that event with `code`, and what to do. */
MUST_USE struct error *event_explain(const char *name, const struct perf_event_attr *attr, int code);
int event_open(struct perf_event_attr *attr, int pid, int cpu);
