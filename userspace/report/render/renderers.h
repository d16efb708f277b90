/* One function for each format. Others call them through render(). */
#pragma once

#include "report/render.h"

typedef void renderer(const struct document *document, struct render_style style, struct output *out);

renderer render_text;
renderer render_markdown;
renderer render_csv;
renderer render_json;
