/* The frames that `perf script` prints. The spans point into the line. */
#pragma once

#include "formats/input/span.h"

#include <stdint.h>

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE[+0xOFFSET])] */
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

bool perf_parse_frame(struct text_span line, struct perf_frame *frame);
/* Without a call chain, the one frame is in the rest of the header, after such fields as trace, addr and weight. */
bool perf_parse_sampled_frame(struct text_span rest, bool is_tracepoint, struct perf_frame *frame);
/* Whether only perf would lay out a line like this, whatever its other fields. */
bool perf_has_address_column(struct text_span line);
bool perf_parse_location(struct text_span line, struct perf_location *location);
/* Cuts off a C++ parameter list, and what follows it. */
struct text_span perf_without_parameters(struct text_span symbol);
