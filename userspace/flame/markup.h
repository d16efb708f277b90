/* Users' bytes as text in SVG and HTML. Control characters are spelled out, as they are on a terminal. */
#pragma once

#include "base/output.h"

void markup_text(struct output *out, const char *text);
/* No more than `room` columns of it, cut between characters and ended with an ellipsis. */
void markup_cut_text(struct output *out, const char *text, size_t room);
/* How many columns it takes at most in a fixed-width font, counted as script/format.js counts. */
size_t markup_columns(const char *text);
/* A JSON string that can stand within a script element. */
void markup_json_string(struct output *out, const char *text);
