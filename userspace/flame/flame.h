/* Flame graphs: an SVG that is a whole picture with scripts off, and an HTML page that holds the whole profile.
 * Both carry the same script, and neither makes a network request. */
#pragma once

#include "profile/diff.h"
#include "profile/writer.h"

profile_writer flame_write_svg;
profile_writer flame_write_html;

/* Either, coloured by change. A frame's width is the mean of its two values, so code that vanished is still there. */
void flame_write_diff(const struct diff *diff, const struct flame_options *options, bool as_html, struct output *out);
