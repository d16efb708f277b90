/* The events that can be sampled, and how to ask perf for each. */
#pragma once

#include "capture/options.h"

#include <linux/perf_event.h>

/* True for an event that the kernel counts itself, such as a page fault. */
bool event_is_kernel_count(const char *name);

/* Describes the event of `options`, whose frequency is set. It fails for an unknown event, or a rate that the kernel
 * does not allow. */
MUST_USE struct error *event_describe(const struct capture_options *options, struct perf_event_attr *attr);
/* Why perf_event_open refused that event with `code`, and what to do. */
MUST_USE struct error *event_explain(const char *name, const struct perf_event_attr *attr, int code);
int event_open(struct perf_event_attr *attr, int pid, int cpu);
