#include "formats/input/unpacker.h"

#include "base/memory.h"
#include "formats/input/limits.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct unpacker {
	FILE *file;
	bool is_gzip, between_members;
	z_stream stream; /* its input is `packed`, gzip or not */
	uint64_t bytes_in, bytes_out;
	unsigned char packed[1 << 16];
};

static bool refill(struct unpacker *unpacker)
{
	if (!unpacker->stream.avail_in) {
		unpacker->stream.next_in = unpacker->packed;
		unpacker->stream.avail_in = fread(unpacker->packed, 1, sizeof(unpacker->packed), unpacker->file);
		unpacker->bytes_in += unpacker->stream.avail_in;
	}
	return unpacker->stream.avail_in;
}

struct unpacker *unpacker_create(FILE *file)
{
	struct unpacker *unpacker = mem_alloc(sizeof(*unpacker));

	unpacker->file = file;
	refill(unpacker);
	unpacker->is_gzip = memcmp(unpacker->packed, "\x1f\x8b", 2) == 0;
	if (unpacker->is_gzip && inflateInit2(&unpacker->stream, GZIP_WINDOW_BITS) != Z_OK)
		mem_exhausted();
	return unpacker;
}

void unpacker_destroy(struct unpacker *unpacker)
{
	if (unpacker && unpacker->is_gzip)
		inflateEnd(&unpacker->stream);
	free(unpacker);
}

static size_t read_plain(struct unpacker *unpacker, char *bytes, size_t size)
{
	z_stream *stream = &unpacker->stream;
	size_t held = stream->avail_in < size ? stream->avail_in : size;

	memcpy(bytes, stream->next_in, held);
	stream->next_in += held;
	stream->avail_in -= held;
	return held + fread(bytes + held, 1, size - held, unpacker->file);
}

static struct error *inflate_into_stream(struct unpacker *unpacker)
{
	z_stream *stream = &unpacker->stream;

	while (stream->avail_out) {
		if (!refill(unpacker) && unpacker->between_members)
			return NULL;
		int status = inflate(stream, Z_NO_FLUSH);
		unsigned long long at = unpacker->bytes_in - stream->avail_in;

		unpacker->between_members = status == Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(stream);
		else if (status == Z_MEM_ERROR)
			mem_exhausted();
		else if (status == Z_BUF_ERROR)
			return error_new("byte %llu: the gzip data is truncated: copy or write the file again", at);
		else if (status != Z_OK)
			return error_new("byte %llu: the gzip data is damaged (%s): copy or write the file again", at,
					 stream->msg ? stream->msg : "unknown cause");
	}
	return NULL;
}

static struct error *check_limits(const struct unpacker *unpacker)
{
	if (unpacker->bytes_out > LIMIT_UNPACKED_BYTES)
		return error_new("it unpacks to more than the limit of %llu GiB: if you trust it, gunzip it first",
				 LIMIT_UNPACKED_BYTES >> 30);
	if (unpacker->bytes_out > LIMIT_PACKING_RATIO_FROM &&
	    unpacker->bytes_out / unpacker->bytes_in > LIMIT_PACKING_RATIO)
		return error_new("it unpacks to more than the limit of %u times its size, as a gzip bomb does: "
				 "if you trust it, gunzip it first",
				 LIMIT_PACKING_RATIO);
	return NULL;
}

struct error *unpacker_read(struct unpacker *unpacker, char *bytes, size_t size, size_t *got)
{
	struct error *error = NULL;

	if (unpacker->is_gzip) {
		unpacker->stream.next_out = (unsigned char *)bytes;
		unpacker->stream.avail_out = size;
		error = inflate_into_stream(unpacker);
		*got = size - unpacker->stream.avail_out;
		unpacker->bytes_out += *got;
	} else {
		*got = read_plain(unpacker, bytes, size);
	}
	if (ferror(unpacker->file)) {
		int code = errno;

		error_destroy(error);
		return error_errno(code, "reading failed");
	}
	return error ? error : check_limits(unpacker);
}
