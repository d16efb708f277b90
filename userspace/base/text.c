#include "base/text.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "base/vec.h"

#include <iconv.h>
#include <math.h>
#include <stdio.h>

uint32_t text_next(const char **text)
{
	static const uint32_t lowest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*text)++;

	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return TEXT_REPLACEMENT;
	int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t character = bytes[0] & (0x3fU >> more);
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return TEXT_REPLACEMENT;
		character = character << 6 | (bytes[i] & 0x3f);
	}
	if (character < lowest[more] || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
		return TEXT_REPLACEMENT;
	*text += more;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

size_t text_plain_length(const char *text)
{
	size_t length = 0;

	while ((unsigned char)(text[length] - ' ') <= '~' - ' ')
		length++;
	return length;
}

char *text_printable(const char *text)
{
	struct byte_vec out = { 0 };
	size_t plain = text_plain_length(text);

	if (!text[plain])
		return mem_copy(text, plain);
	while (*text) {
		const char *start = text;
		uint32_t character = text_next(&text);
		char escape[12];

		if (text_is_control(character)) {
			snprintf(escape, sizeof(escape), character < 0x100 ? "\\x%02x" : "\\u%04x", character);
			vec_append(&out, escape, strlen(escape));
		} else if (character == TEXT_REPLACEMENT) {
			vec_append(&out, TEXT_REPLACEMENT_UTF8, strlen(TEXT_REPLACEMENT_UTF8));
		} else {
			vec_append(&out, start, (size_t)(text - start));
		}
	}
	vec_push(&out, '\0');
	return out.items;
}

/* By way of UCS-4, which iconv has built in. A static program cannot load its other encodings. */
char *text_from_units(const void *units, size_t count, bool is_wide)
{
	struct cursor cursor = cursor_over(units, count << is_wide);
	AUTO_VEC struct u32_vec wide = { 0 };

	for (uint32_t last = 0, unit; cursor_left(&cursor); last = unit) {
		unit = (uint32_t)cursor_uint(&cursor, 1 + is_wide);
		if (last >> 10 == 0x36 && unit >> 10 == 0x37)
			vec_last(&wide) = 0x10000 + ((last & 0x3ff) << 10 | (unit & 0x3ff));
		else
			vec_push(&wide, unit && unit >> 11 != 0x1b ? unit : TEXT_REPLACEMENT);
	}
	size_t left = wide.len * sizeof(*wide.items), room = left;
	char *text = mem_alloc(room + 1), *from = (char *)wide.items, *to = text;
	iconv_t encoder = iconv_open("UTF-8", "UCS-4LE");

	if (encoder == (iconv_t)-1)
		mem_exhausted();
	iconv(encoder, &from, &left, &to, &room);
	iconv_close(encoder);
	return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t size = strlen(text);
	size_t suffix_size = strlen(suffix);

	return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

/* Three significant digits, in the largest unit that keeps the number at 1 or more. */
static struct short_text scaled(double value, double step, const char *const *units, size_t unit_count)
{
	struct short_text out;
	size_t unit = 0;

	for (; unit + 1 < unit_count && fabs(value) >= step - 0.5; unit++)
		value /= step;
	int decimals = unit ? (fabs(value) < 99.95) + (fabs(value) < 9.995) : 0;
	/* Printing a fraction is slow, and a flame graph has one for each frame. Only printf can decide a tie. */
	double digits = value * (decimals == 2 ? 100 : decimals == 1 ? 10 : 1);
	if (!(digits >= 100 && digits < 999) || fabs(digits - floor(digits) - 0.5) < 1e-6) {
		snprintf(out.text, sizeof(out.text), fabs(value) < 1e15 ? "%.*f %s" : "%.*e %s", decimals, value,
			 units[unit]);
		return out;
	}
	char *at = out.text;
	for (int place = 2, scale = 100; place >= 0; place--, scale /= 10) {
		*at++ = (char)('0' + (int)(digits + 0.5) / scale % 10);
		if (place && place == decimals)
			*at++ = '.';
	}
	*at++ = ' ';
	memcpy(at, units[unit], strlen(units[unit]) + 1);
	return out;
}

struct short_text text_time(double nanoseconds)
{
	static const char *const units[] = { "ns", "µs", "ms", "s" };

	return scaled(nanoseconds, 1000, units, ARRAY_LEN(units));
}

struct short_text text_bytes(double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };

	return scaled(bytes, 1024, units, ARRAY_LEN(units));
}

struct short_text text_count(double count)
{
	struct short_text out = { "" };
	char digits[32];
	size_t at = 0;

	if (!(fabs(count) < 1e19) || (fabs(count) < 1000 && count != round(count))) {
		snprintf(out.text, sizeof(out.text), "%.5g", count);
		return out;
	}
	int size = snprintf(digits, sizeof(digits), "%llu", (unsigned long long)rint(fabs(count)));
	if (count < 0)
		out.text[at++] = '-';
	for (int i = 0; i < size; i++) {
		if (i && (size - i) % 3 == 0)
			out.text[at++] = ',';
		out.text[at++] = digits[i];
	}
	return out;
}
