#include "formats/input/source.h"

#include "base/memory.h"
#include "formats/input/limits.h"
#include "formats/input/unpacker.h"

#include <errno.h>

enum { CHUNK_SIZE = 1 << 18 };

static void fail(struct source *source, struct error *error)
{
	if (source->error)
		error_destroy(error);
	else
		source->error = error;
	source->ended = true;
}

/* Leaves room for a NUL byte. */
static void read_more(struct source *source, struct byte_vec *into)
{
	size_t got;

	vec_reserve(into, into->len + CHUNK_SIZE + 1);
	struct error *error = unpacker_read(source->unpacker, into->items + into->len, CHUNK_SIZE, &got);
	into->len += got;
	source->size += got;
	source->ended = got < CHUNK_SIZE;
	if (error)
		fail(source, error);
}

static void decode(struct source *source)
{
	struct byte_vec *buffer = &source->buffer;
	char *from = source->undecoded.items;
	size_t room = source->undecoded.len * 2;

	vec_reserve(buffer, buffer->len + room + 1);
	char *to = buffer->items + buffer->len;
	/* EINVAL is a character that the next chunk completes. */
	if (iconv(source->decoder, &from, &source->undecoded.len, &to, &room) == (size_t)-1 &&
	    (errno != EINVAL || source->ended))
		fail(source, error_new("its UTF-16 is damaged or truncated: save it again, as UTF-8"));
	buffer->len = (size_t)(to - buffer->items);
	memmove(source->undecoded.items, from, source->undecoded.len);
}

/* Moves what is left to the front, and adds to it. */
static void fill(struct source *source)
{
	source->buffer.len -= source->at;
	if (source->at)
		memmove(source->buffer.items, source->buffer.items + source->at, source->buffer.len);
	source->at = 0;
	read_more(source, source->is_utf16 ? &source->undecoded : &source->buffer);
	if (source->is_utf16)
		decode(source);
}

static void switch_to_utf16(struct source *source)
{
	source->decoder = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)source->decoder == -1) {
		fail(source, error_new("this system cannot decode its UTF-16: save it as UTF-8"));
		return;
	}
	source->is_utf16 = true;
	source->undecoded = source->buffer;
	source->buffer = (struct byte_vec){ 0 };
	decode(source);
}

static struct text_span without_mark(struct text_span text)
{
	return span_after(text, span_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

void source_init(struct source *source, FILE *file)
{
	*source = (struct source){ file, unpacker_create(file) };
	fill(source);
	if (span_starts_with(source_peek(source), "\xff\xfe") || span_starts_with(source_peek(source), "\xfe\xff"))
		switch_to_utf16(source);
	struct text_span text = without_mark(source_peek(source));
	source->at = source->buffer.len - text.size;
	source->line_end = memchr(text.bytes, '\n', text.size) || !memchr(text.bytes, '\r', text.size) ? '\n' : '\r';
}

void source_deinit(struct source *source)
{
	if (source->is_utf16)
		iconv_close(source->decoder);
	unpacker_destroy(source->unpacker);
	vec_free(&source->buffer);
	vec_free(&source->undecoded);
	error_destroy(source->error);
}

struct text_span source_peek(const struct source *source)
{
	return (struct text_span){ source->buffer.items + source->at, source->buffer.len - source->at };
}

bool source_chunk(struct source *source, struct text_span *chunk)
{
	while (source->at == source->buffer.len && !source->ended)
		fill(source);
	*chunk = source_peek(source);
	source->at = source->buffer.len;
	return chunk->size;
}

bool source_peek_line(const struct source *source, struct text_span *rest, struct text_span *line)
{
	char *end = memchr(rest->bytes, source->line_end, rest->size);

	if (!end && !(source->ended && rest->size))
		return false;
	size_t size = end ? (size_t)(end + 1 - rest->bytes) : rest->size;
	*line = without_mark((struct text_span){ rest->bytes, size });
	*rest = span_after(*rest, size);
	while (line->size && (unsigned char)line->bytes[line->size - 1] <= ' ')
		line->size--;
	return true;
}

bool source_line(struct source *source, struct text_span *line)
{
	while (!source->error) {
		struct text_span rest = source_peek(source);

		if (source_peek_line(source, &rest, line)) {
			source->at = source->buffer.len - rest.size;
			source->line++;
			line->bytes[line->size] = '\0';
			return true;
		}
		if (source->ended)
			break;
		if (rest.size > LIMIT_LINE_BYTES)
			fail(source,
			     error_new("line %zu is longer than the limit of %u MiB: check that this is a profile",
				       source->line + 1, LIMIT_LINE_BYTES >> 20));
		else
			fill(source);
	}
	return false;
}
