/* Writes a document in one of four formats. */
#pragma once

#include "base/output.h"
#include "report/document.h"

enum render_format { RENDER_TEXT, RENDER_MARKDOWN, RENDER_CSV, RENDER_JSON };
#define RENDER_FORMAT_NAMES "text|markdown|csv|json"

/* For text. Zeroed, it suits a pipe: no colour, and nothing is shortened or wrapped. */
struct render_style {
	bool colour;
	size_t width;
};

/* Colour and a width if `fd` is a terminal. It honours NO_COLOR and TERM=dumb. */
struct render_style render_style_for(int fd);
void render(const struct document *document, enum render_format format, struct render_style style, struct output *out);
/* Text, ended by a NUL byte. The caller frees the vector. */
struct byte_vec render_to_memory(const struct document *document, struct render_style style);
/* Renders to standard output. */
MUST_USE struct error *render_to_stdout(const struct document *document, enum render_format format);
