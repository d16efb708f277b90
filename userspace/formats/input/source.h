/* The bytes of a profile, as a stream: unpacked if they are gzip, and as UTF-8 if they start with a byte order mark.
 *
 * A failure ends the stream and stays in `error`, so a reader runs to the end and its caller checks once.
 * A span is valid until the next call. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "formats/input/span.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdio.h>

struct source {
	FILE *file; /* for a reader that must seek */
	struct unpacker *unpacker;
	struct byte_vec buffer;
	size_t at; /* the first byte of `buffer` that was not handed out */
	bool ended;
	bool is_utf16;
	iconv_t decoder;
	struct byte_vec undecoded;
	char line_end;
	uint64_t size; /* of all that was read so far, unpacked */
	size_t line; /* the number of the line last handed out */
	struct error *error;
};

/* `file` stays the caller's. */
void source_init(struct source *source, FILE *file);
void source_deinit(struct source *source);

/* Before any other call: the first quarter of a megabyte, which is not consumed. It is everything if `ended` is set. */
struct text_span source_peek(const struct source *source);
/* These return false at the end. */
bool source_chunk(struct source *source, struct text_span *chunk);
/* Without the blanks and control characters at its end. A NUL byte follows it. */
bool source_line(struct source *source, struct text_span *line);

/* Cuts the next whole line off the result of source_peek(), in the same way but with no NUL byte after it. */
bool source_peek_line(const struct source *source, struct text_span *rest, struct text_span *line);
