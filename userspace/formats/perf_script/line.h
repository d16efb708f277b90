/* The kinds of line that `perf script` prints. The spans point into the line. */
#pragma once

#include "formats/input/span.h"

#include <stdint.h>

/* COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] REST, with a time, an event or both. */
struct perf_header {
	struct text_span command, event, rest; /* the event is without its modifiers */
	uint32_t pid, tid;
	double period;
	bool has_period;
};

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)] */
struct perf_frame {
	uint64_t address;
	struct text_span symbol, module;
};

/* FILE:LINE or MODULE[ADDRESS], and perhaps "(inlined)": the srcline field, which follows a frame. */
struct perf_location {
	struct text_span file;
	uint32_t line;
	bool inlined;
};

bool perf_parse_header(struct text_span line, struct perf_header *header);
bool perf_parse_frame(struct text_span line, struct perf_frame *frame);
bool perf_parse_location(struct text_span line, struct perf_location *location);
/* Cuts off a C++ parameter list, and what follows it. */
struct text_span perf_without_parameters(struct text_span symbol);
/* "cycles:upp" and "cpu/cycles/u" give "cycles" and "cpu/cycles/". */
struct text_span perf_without_modifiers(struct text_span event);
