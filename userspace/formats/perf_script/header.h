/* The line that starts a sample. The spans point into the line. */
#pragma once

#include "formats/input/span.h"

#include <stdint.h>

/* [VM:N] [VCPU:N] [COMMAND] [[PID/]TID] [[CPU]] [MISC] [DATE HOUR] [TIME:] [PERIOD] [EVENT:] REST
 * It is known by its time, or by its event after a thread or a period. */
struct perf_header {
	struct text_span command;
	struct text_span event; /* without its modifiers */
	struct text_span rest; /* with the blanks that it starts with */
	uint32_t pid, tid;
	double period;
	bool has_period;
};

bool perf_parse_header(struct text_span line, struct perf_header *header);
/* A CPU with several kinds of core has an event for each: "cpu_atom/cycles/" and "cpu_core/cycles/" give "cycles". */
struct text_span perf_event_on_any_core(struct text_span event);
/* "cycles" for "cycles:ppp". */
struct text_span perf_event_without_modifiers(struct text_span event);
