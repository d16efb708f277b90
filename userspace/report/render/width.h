/* How many cells of a terminal some printable UTF-8 takes, whatever the user's locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t width_of(const char *text);
/* Shortens `text` in place to at most `width` cells, which is 1 or more, with "…" for its end or for its start.
 * The buffer must have room for three more bytes. */
void width_shorten(char *text, size_t width, bool keep_end);
