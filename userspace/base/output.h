/* Buffered output to a file, standard output or memory.
 *
 * The first failure sticks and later writes do nothing, so a writer checks nothing and its caller checks once, in
 * output_finish(). A file gets its name only then: until that moment an older file of that name is intact. A device or
 * pipe is written in place. A closed pipe and a file size limit are errors, not signals. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/vec.h"

#include <stdbool.h>

enum output_flags {
	OUTPUT_GZIP = 1 << 0,
	OUTPUT_PRIVATE = 1 << 1, /* a new file is for its owner only */
};

/* Past this many bytes, gzip is kept from packing by more than this factor. */
#define OUTPUT_PACKED_FREELY (16U << 20)
#define OUTPUT_MOST_PACKING 300U

struct output;

/* The path "-" is standard output. See base/destination.h for links and ownership. */
MUST_USE struct error *output_open(const char *path, unsigned flags, struct output **out);
/* Appends to `bytes`, which is complete after output_finish(). No NUL byte is added. */
NEVER_NULL struct output *output_to_memory(struct byte_vec *bytes, unsigned flags);
/* Flushes, gives a file its name and destroys the output. It cannot fail for memory. */
MUST_USE struct error *output_finish(struct output *out);
/* Abandons an output that is not finished. It leaves no file. */
void output_destroy(struct output *out);
DEFINE_AUTO(output)

void output_bytes(struct output *out, const void *bytes, size_t size);
void output_text(struct output *out, const char *text);
void output_char(struct output *out, char character);
void output_uint(struct output *out, uint64_t value);
/* Decimal text that reads back as the same double. What is not finite is written as 0. */
void output_double(struct output *out, double value);
PRINTF_LIKE(2, 3) void output_printf(struct output *out, const char *format, ...);
