/* A JavaScript function's name and place, from its SharedFunctionInfo. */
#pragma once

#include "runtimes/runtime.h"
#include "runtimes/v8/scripts.h"

#define JAVASCRIPT_MODULE "[javascript]"

struct v8_reader {
	struct v8_heap heap; /* through a cache */
	struct v8_heap live;
	struct scripts *scripts;
	uint64_t isolate;
};

struct js_function {
	char *name, *file;
	struct source_place start;
	uint32_t script_id, number;
	const struct script *script; /* only while the code is being read */
};

/* The caller ends `function` in either case. */
MUST_USE bool js_function_read(const struct v8_reader *reader, uint64_t shared, struct js_function *function);
void js_function_deinit(struct js_function *function);
struct frame js_function_frame(const struct js_function *function, struct profile *profile);
