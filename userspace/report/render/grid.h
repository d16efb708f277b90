/* Which columns a sheet has as text, and how wide they are. */
#pragma once

#include "report/render/cells.h"
#include "report/render/width.h"

enum { GAP = 2, MIN_NAME = 24 };

struct grid {
	const struct sheet *sheet;
	struct column_vec columns;
	size_t *widths;
	struct byte_vec text; /* room for cells_text() */
};

/* `grid` has only its sheet. With a `width`, names are narrowed and then columns left out, until it fits if it can.
 */
void grid_plan(struct grid *grid, const struct document *document, size_t width);
void grid_deinit(struct grid *grid);

static inline size_t minus(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

static inline size_t larger(size_t a, size_t b)
{
	return a > b ? a : b;
}

static inline size_t remark_width(const struct row *row)
{
	return row->remark ? 1 + width_of(row->remark) : 0;
}
