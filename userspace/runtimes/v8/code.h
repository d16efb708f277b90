/* Which functions and lines are running at each offset of a function's bytecode, baseline code or optimised code. */
#pragma once

#include "runtimes/v8/function.h"

struct js_site {
	uint32_t offset; /* from here on */
	uint32_t inlining; /* counts from 1; 0 is the function itself */
	uint32_t line;
};

/* A call whose callee was compiled into the code. */
struct js_inlining {
	uint32_t function;
	struct js_site caller;
};

struct js_code {
	enum v8_kind kind;
	uint32_t unknown_from; /* 0, or the offset from which nothing tells which inlined functions are running */
	struct VEC(struct js_function) functions; /* the first is the one that was compiled */
	struct VEC(struct js_inlining) inlinings;
	struct VEC(struct js_site) sites;
};

/* `code` starts as zeros, and the caller ends it in any case. */
MUST_USE bool js_code_read(const struct v8_reader *reader, const struct v8_record *record, struct js_code *code);
void js_code_deinit(struct js_code *code);
void js_code_frames(const struct js_code *code, uint32_t position, const struct runtime_options *options,
		    struct profile *profile, struct u32_vec *frames);
