/* A run of bytes that belongs to someone else, and need not end with a NUL byte. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct text_span {
	char *bytes;
	size_t size;
};

static inline bool span_is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

/* What follows the first `count` bytes. */
static inline struct text_span span_after(struct text_span span, size_t count)
{
	return (struct text_span){ span.bytes + count, span.size - count };
}

static inline struct text_span span_trim(struct text_span span)
{
	while (span.size && span_is_blank(*span.bytes))
		span = span_after(span, 1);
	while (span.size && span_is_blank(span.bytes[span.size - 1]))
		span.size--;
	return span;
}

static inline bool span_starts_with(struct text_span span, const char *prefix)
{
	return span.size >= strlen(prefix) && memcmp(span.bytes, prefix, strlen(prefix)) == 0;
}

static inline bool span_ends_with(struct text_span span, const char *suffix)
{
	return span.size >= strlen(suffix) && span_starts_with(span_after(span, span.size - strlen(suffix)), suffix);
}

static inline bool span_equals(struct text_span span, const char *text)
{
	return span.size == strlen(text) && span_starts_with(span, text);
}

/* Drops the suffix if it is there, and something comes before it. */
static inline bool span_cut_suffix(struct text_span *span, const char *suffix)
{
	bool found = span->size > strlen(suffix) && span_ends_with(*span, suffix);

	span->size -= found ? strlen(suffix) : 0;
	return found;
}

/* True if it has at least one byte, and only bytes of `set`. */
static inline bool span_consists_of(struct text_span span, const char *set)
{
	for (size_t i = 0; i < span.size; i++) {
		if (!span.bytes[i] || !strchr(set, span.bytes[i]))
			return false;
	}
	return span.size;
}
