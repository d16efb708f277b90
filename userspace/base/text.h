/* Users' bytes as text for people. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TEXT_REPLACEMENT 0xfffdU
#define TEXT_REPLACEMENT_UTF8 "\xef\xbf\xbd"

/* Decodes the UTF-8 character at `*text`, which is not the final NUL byte, and steps over it.
 * A byte that starts no valid character gives TEXT_REPLACEMENT. */
uint32_t text_next(const char **text);
/* True for characters that steer a terminal or reorder the text around them. */
bool text_is_control(uint32_t character);
/* A copy that is valid UTF-8, with control characters spelled \x1b or \u202e. The caller frees it. */
char *text_printable(const char *text);
/* How many bytes at its start are printable ASCII. */
size_t text_plain_length(const char *text);
/* UTF-8 for `count` characters of Latin-1, or units of UTF-16 if `is_wide`. The caller frees it. */
char *text_from_units(const void *units, size_t count, bool is_wide);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Returned by value, so that `text_time(ns).text` can be an argument of printf. */
struct short_text {
	char text[48];
};

struct short_text text_time(double nanoseconds); /* "12.3 ms" */
struct short_text text_bytes(double bytes); /* "1.50 MiB" */
struct short_text text_count(double count); /* "12,345", or "0.25" */
