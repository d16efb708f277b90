/* The one way to read untrusted little-endian bytes. A read past the end sets `failed`, moves to the end and gives
 * zero, so a parser may read a whole record and check once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *data;
	size_t size, at;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	return (struct cursor){ .data = data, .size = size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->size - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->at = cursor->size;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t at)
{
	if (at > cursor->size || cursor->failed)
		cursor_fail(cursor);
	else
		cursor->at = at;
}

/* The next `size` bytes, or NULL. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor) || !cursor->data) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->data + cursor->at - size;
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const void *data = cursor_take(cursor, size);

	return (struct cursor){ .data = data, .size = data ? size : 0, .failed = !data };
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_uint(cursor, 8);
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 70; shift += 7) {
		uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= ~0ULL << (shift + 7);
		return cursor->failed ? 0 : value;
	}
	cursor_fail(cursor);
	return 0;
}

/* Also the varint of protobuf and Go. */
static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

/* A string whose NUL byte lies within the data, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *end = cursor_left(cursor) ? memchr(cursor->data + cursor->at, 0, cursor_left(cursor)) : NULL;

	if (!end) {
		cursor_fail(cursor);
		return "";
	}
	const char *text = (const char *)cursor->data + cursor->at;
	cursor->at = (size_t)(end - cursor->data) + 1;
	return text;
}
