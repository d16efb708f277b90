#include "elf/inflater.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define INPUT_SIZE (32 << 10)
#define XZ_MEMORY_MAX (128 << 20)

enum step { STEP_MORE, STEP_END, STEP_FAULT };

struct buffer {
	uint8_t *bytes;
	size_t left;
};

struct inflater {
	enum compression compression;
	struct elf_file *elf;
	uint64_t offset, left; /* of the input that is still in the file */
	enum step state;
	struct buffer in, out;
	z_stream zlib;
	ZSTD_DStream *zstd;
	lzma_stream xz;
	uint8_t input[INPUT_SIZE];
};

static void advance(struct buffer *buffer, size_t left)
{
	buffer->bytes += buffer->left - left;
	buffer->left = left;
}

static enum step step_zlib(struct inflater *inflater)
{
	z_stream *stream = &inflater->zlib;

	stream->next_in = inflater->in.bytes;
	stream->avail_in = (uInt)inflater->in.left;
	stream->next_out = inflater->out.bytes;
	stream->avail_out = (uInt)inflater->out.left;
	int result = inflate(stream, Z_NO_FLUSH);
	advance(&inflater->in, stream->avail_in);
	advance(&inflater->out, stream->avail_out);
	if (result == Z_STREAM_END)
		return STEP_END;
	return result == Z_OK ? STEP_MORE : STEP_FAULT;
}

/* A section may hold several frames, so it ends only with its input. */
static enum step step_zstd(struct inflater *inflater)
{
	ZSTD_inBuffer in = { inflater->in.bytes, inflater->in.left, 0 };
	ZSTD_outBuffer out = { inflater->out.bytes, inflater->out.left, 0 };

	if (ZSTD_isError(ZSTD_decompressStream(inflater->zstd, &out, &in)))
		return STEP_FAULT;
	advance(&inflater->in, in.size - in.pos);
	advance(&inflater->out, out.size - out.pos);
	return in.pos || out.pos ? STEP_MORE : STEP_END;
}

static enum step step_xz(struct inflater *inflater)
{
	lzma_stream *stream = &inflater->xz;

	stream->next_in = inflater->in.bytes;
	stream->avail_in = inflater->in.left;
	stream->next_out = inflater->out.bytes;
	stream->avail_out = inflater->out.left;
	lzma_ret result = lzma_code(stream, LZMA_RUN);
	advance(&inflater->in, stream->avail_in);
	advance(&inflater->out, stream->avail_out);
	if (result == LZMA_STREAM_END)
		return STEP_END;
	return result == LZMA_OK ? STEP_MORE : STEP_FAULT;
}

static enum step (*const steps[])(struct inflater *) = {
	[COMPRESSION_ZLIB] = step_zlib,
	[COMPRESSION_ZSTD] = step_zstd,
	[COMPRESSION_XZ] = step_xz,
};

struct inflater *inflater_create(enum compression compression, struct elf_file *elf, uint64_t offset, uint64_t size)
{
	struct inflater *inflater = mem_alloc(sizeof(*inflater));

	inflater->compression = compression;
	inflater->elf = elf;
	inflater->offset = offset;
	inflater->left = size;
	inflater->in.bytes = inflater->input;
	if (compression == COMPRESSION_ZSTD)
		inflater->zstd = mem_check(ZSTD_createDStream());
	if (compression == COMPRESSION_ZLIB && inflateInit(&inflater->zlib) != Z_OK)
		mem_exhausted();
	if (compression == COMPRESSION_XZ && lzma_stream_decoder(&inflater->xz, XZ_MEMORY_MAX, 0) != LZMA_OK)
		mem_exhausted();
	return inflater;
}

void inflater_destroy(struct inflater *inflater)
{
	if (!inflater)
		return;
	inflateEnd(&inflater->zlib);
	ZSTD_freeDStream(inflater->zstd);
	lzma_end(&inflater->xz);
	free(inflater);
}

static bool refill(struct inflater *inflater)
{
	size_t size = inflater->left < INPUT_SIZE ? inflater->left : INPUT_SIZE;

	if (!elf_file_read(inflater->elf, inflater->offset, inflater->input, size))
		return false;
	inflater->offset += size;
	inflater->left -= size;
	inflater->in = (struct buffer){ inflater->input, size };
	return true;
}

size_t inflater_read(struct inflater *inflater, uint8_t *buffer, size_t size)
{
	inflater->out.bytes = buffer;
	inflater->out.left = size;
	while (inflater->out.left && inflater->state == STEP_MORE) {
		if (!inflater->in.left && inflater->left && !refill(inflater))
			break;
		inflater->state = steps[inflater->compression](inflater);
	}
	if (inflater->state != STEP_FAULT)
		return size - inflater->out.left;
	elf_file_fault(inflater->elf, "a compressed section is damaged");
	return 0;
}
