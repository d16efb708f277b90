/* perf separates its fields by blanks, which names hold too. What tells them apart is often the width of a column. */
#pragma once

#include "formats/input/span.h"

#include <ctype.h>
#include <stdint.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

enum { PERIOD_COLUMNS = 10, ADDRESS_COLUMNS = 16 };

static inline char *end_of(struct text_span text)
{
	return text.bytes + text.size;
}

/* Takes the first word off `rest`. */
static inline struct text_span cut_word(struct text_span *rest)
{
	*rest = span_trim(*rest);
	struct text_span word = { rest->bytes, 0 };

	while (word.size < rest->size && !span_is_blank(word.bytes[word.size]))
		word.size++;
	*rest = span_after(*rest, word.size);
	return word;
}

/* Takes the last word off `rest`, and the blanks around it. */
static inline struct text_span cut_last_word(struct text_span *rest)
{
	while (rest->size && span_is_blank(end_of(*rest)[-1]))
		rest->size--;
	struct text_span whole = *rest;

	while (rest->size && !span_is_blank(end_of(*rest)[-1]))
		rest->size--;
	struct text_span word = span_after(whole, rest->size);

	while (rest->size && span_is_blank(end_of(*rest)[-1]))
		rest->size--;
	return word;
}

/* The columns that a word takes with the blanks before it. */
static inline size_t width_of(struct text_span before, struct text_span word)
{
	return (size_t)(end_of(word) - end_of(before));
}

static inline uint64_t number_of(struct text_span digits)
{
	uint64_t value = 0;

	for (size_t i = 0; i < digits.size && isdigit((unsigned char)digits.bytes[i]); i++)
		value = value * 10 + (uint64_t)(digits.bytes[i] - '0');
	return value;
}

static inline char *find_text(struct text_span text, const char *part)
{
	return text.size ? memmem(text.bytes, text.size, part, strlen(part)) : NULL;
}
