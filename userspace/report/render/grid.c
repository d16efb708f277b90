#include "report/render/grid.h"

/* Off a terminal, a cell wider than MAX_PADDED pushes its own row to the right, not every row. */
enum { MAX_PADDED = 100, MIN_LOCATION = 16 };

static void measure(const struct document *document, struct grid *grid)
{
	AUTO_GUIDES guides = guides_init(grid->sheet);

	for (size_t c = 0; c < grid->columns.len; c++) {
		const struct column *column = grid->columns.items[c];

		grid->widths[c] = width_of(cells_title(grid->sheet, column));
		/* These come last, so nothing is aligned with their ends. */
		if (column->type == COLUMN_CHAIN || column->type == COLUMN_MEMBERS)
			continue;
		for (size_t i = 0; i < grid->sheet->row_count; i++) {
			const struct row *row = sheet_row(grid->sheet, i);
			size_t width = width_of(cells_text(document, column, row, &grid->text));

			if (column->type == COLUMN_NAME)
				width += width_of(guides_for(&guides, i)) + remark_width(row);
			grid->widths[c] = larger(grid->widths[c], width < MAX_PADDED ? width : MAX_PADDED);
		}
	}
}

/* Takes cells from whichever name or location is widest, until the sheet fits or they are all at their least. */
static bool fit(struct grid *grid, size_t width, size_t least_name, size_t least_location)
{
	size_t used = 0;

	for (size_t c = 0; c < grid->columns.len; c++)
		used += grid->widths[c] + (c ? GAP : 0);
	for (; used > width; used--) {
		size_t *widest = NULL;
		size_t most = 0;

		for (size_t c = 0; c < grid->columns.len; c++) {
			enum column_type type = grid->columns.items[c]->type;
			size_t spare = 0;

			if (type == COLUMN_NAME)
				spare = minus(grid->widths[c], least_name);
			else if (type == COLUMN_LOCATION)
				spare = 3 * minus(grid->widths[c], least_location);
			if (spare > most) {
				most = spare;
				widest = &grid->widths[c];
			}
		}
		if (!widest)
			return false;
		--*widest;
	}
	return true;
}

void grid_plan(struct grid *grid, const struct document *document, size_t width)
{
	/* The statistics have tables of their own, and the samples say little that the time does not. */
	static const unsigned dispensable[] = { 0, SHOW_DETAIL, SHOW_SAMPLES };
	struct document narrower = *document;

	for (size_t i = 0; i < ARRAY_LEN(dispensable); i++) {
		narrower.features &= ~dispensable[i];
		grid_deinit(grid);
		grid->columns = cells_columns(&narrower, grid->sheet);
		grid->widths = mem_array(grid->columns.len, sizeof(size_t));
		measure(&narrower, grid);
		if (!width || fit(grid, width, MIN_NAME, MIN_LOCATION))
			return;
	}
	fit(grid, width, MIN_NAME / 2, MIN_LOCATION / 2);
}

void grid_deinit(struct grid *grid)
{
	free(TAKE(grid->widths));
	vec_free(&grid->columns);
	vec_free(&grid->text);
}
