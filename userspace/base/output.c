#include "base/output.h"

#include "base/destination.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <zlib.h>

enum { BUFFER_SIZE = 1 << 16, GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_LEVEL = 4, GZIP_MEMORY_LEVEL = 8 };

struct output {
	struct destination *destination; /* or else `memory` */
	struct byte_vec *memory;
	struct error *error;
	bool gzip, stores;
	z_stream deflater;
	double last_double;
	char last_text[32];
	size_t used;
	char buffer[BUFFER_SIZE];
};

static struct output *create(unsigned flags)
{
	struct output *out = mem_alloc(sizeof(*out));

	out->gzip = flags & OUTPUT_GZIP;
	if (out->gzip && deflateInit2(&out->deflater, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
				      Z_DEFAULT_STRATEGY) != Z_OK)
		mem_exhausted();
	return out;
}

struct error *output_open(const char *path, unsigned flags, struct output **out)
{
	AUTO(output) opened = create(flags);

	TRY(destination_open(path, flags & OUTPUT_PRIVATE, &opened->destination));
	*out = TAKE(opened);
	return NULL;
}

struct output *output_to_memory(struct byte_vec *bytes, unsigned flags)
{
	struct output *out = create(flags);

	out->memory = bytes;
	return out;
}

static void deliver(struct output *out, const void *bytes, size_t size)
{
	if (out->memory)
		vec_append(out->memory, bytes, size);
	else if (!out->error)
		out->error = destination_write(out->destination, bytes, size);
}

/* Millions of equal samples pack so well that our reader would take them for a bomb. So some are stored as they are. */
static void pace_packing(struct output *out, unsigned char *packed, size_t size)
{
	z_stream *stream = &out->deflater;
	bool stores =
		stream->total_in > OUTPUT_PACKED_FREELY && stream->total_in / OUTPUT_MOST_PACKING > stream->total_out;

	for (int status = Z_BUF_ERROR; stores != out->stores && status == Z_BUF_ERROR;) {
		stream->next_out = packed;
		stream->avail_out = (unsigned)size;
		status = deflateParams(stream, stores ? Z_NO_COMPRESSION : GZIP_LEVEL, Z_DEFAULT_STRATEGY);
		deliver(out, packed, size - stream->avail_out);
	}
	out->stores = stores;
}

static void deflate_buffer(struct output *out, bool last)
{
	unsigned char packed[BUFFER_SIZE / 2];

	pace_packing(out, packed, sizeof(packed));
	out->deflater.next_in = (unsigned char *)out->buffer;
	out->deflater.avail_in = (unsigned)out->used;
	do {
		out->deflater.next_out = packed;
		out->deflater.avail_out = sizeof(packed);
		deflate(&out->deflater, last ? Z_FINISH : Z_NO_FLUSH);
		deliver(out, packed, sizeof(packed) - out->deflater.avail_out);
	} while (out->deflater.avail_out == 0);
}

static void drain(struct output *out, bool last)
{
	if (out->gzip && !out->error)
		deflate_buffer(out, last);
	else
		deliver(out, out->buffer, out->used);
	out->used = 0;
}

struct error *output_finish(struct output *out)
{
	drain(out, true);
	struct error *error = TAKE(out->error);
	if (!error && out->destination)
		error = destination_commit(out->destination);
	output_destroy(out);
	return error;
}

void output_destroy(struct output *out)
{
	if (!out)
		return;
	if (out->gzip)
		deflateEnd(&out->deflater);
	destination_destroy(out->destination);
	error_destroy(out->error);
	free(out);
}

void output_bytes(struct output *out, const void *bytes, size_t size)
{
	for (const char *next = bytes; size;) {
		if (out->used == BUFFER_SIZE)
			drain(out, false);
		size_t part = size < BUFFER_SIZE - out->used ? size : BUFFER_SIZE - out->used;
		memcpy(out->buffer + out->used, next, part);
		out->used += part;
		next += part;
		size -= part;
	}
}

void output_text(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

void output_char(struct output *out, char character)
{
	if (out->used == BUFFER_SIZE)
		drain(out, false);
	out->buffer[out->used++] = character;
}

void output_uint(struct output *out, uint64_t value)
{
	size_t size = 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		size++;
	if (size > BUFFER_SIZE - out->used)
		drain(out, false);
	out->used += size;
	for (char *digit = out->buffer + out->used; size--; value /= 10)
		*--digit = (char)('0' + value % 10);
}

/* Printing a fraction is slow, and a profile's weights come in long rows of the same one. */
void output_double(struct output *out, double value)
{
	if (!isfinite(value))
		value = 0;
	if (value >= 0 && value < 0x1p63 && value == (double)(uint64_t)value) {
		output_uint(out, (uint64_t)value);
		return;
	}
	if (value != out->last_double) {
		out->last_double = value;
		snprintf(out->last_text, sizeof(out->last_text), "%.15g", value);
		if (strtod(out->last_text, NULL) != value)
			snprintf(out->last_text, sizeof(out->last_text), "%.17g", value);
	}
	output_text(out, out->last_text);
}

void output_printf(struct output *out, const char *format, ...)
{
	size_t room = BUFFER_SIZE - out->used;
	va_list args;

	va_start(args, format);
	int size = vsnprintf(out->buffer + out->used, room, format, args);
	va_end(args);
	if (size >= 0 && (size_t)size < room) {
		out->used += (size_t)size;
		return;
	}
	va_start(args, format);
	AUTO_FREE char *text = mem_vprintf(format, args);
	va_end(args);
	output_text(out, text);
}
