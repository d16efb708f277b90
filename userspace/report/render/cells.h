/* A sheet as people read it, which text and Markdown share. All text from here is printable. */
#pragma once

#include "report/document.h"

#define CHAIN_ARROW " → "

struct column_vec VEC(const struct column *);

/* The columns that people see: those of text are left out when every cell is empty. The caller frees the vector. */
struct column_vec cells_columns(const struct document *document, const struct sheet *sheet);
const char *cells_title(const struct sheet *sheet, const struct column *column);
/* Replaces the contents of `text`, and returns them, with room for three more bytes. */
char *cells_text(const struct document *document, const struct column *column, const struct row *row,
		 struct byte_vec *text);

/* The lines that join the rows of a tree. */
struct guides {
	const struct sheet *sheet;
	bool *has_next; /* for each row: a sibling follows it */
	struct byte_vec open; /* for each depth: the latest row there has a sibling to come */
	struct byte_vec text;
};

#define AUTO_GUIDES CLEANUP(guides_deinit) struct guides

struct guides guides_init(const struct sheet *sheet);
void guides_deinit(struct guides *guides);
/* What stands before a row's name. Ask for the rows in order. It is valid until the next call. */
const char *guides_for(struct guides *guides, size_t row);
