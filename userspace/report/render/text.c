/* Aligned columns. On a terminal, names and locations are shortened to fit and chains are wrapped. */
#include "base/text.h"
#include "report/render/grid.h"
#include "report/render/renderers.h"
#include "report/render/width.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define BOLD_RED "\033[1;31m"
#define YELLOW "\033[33m"
#define BLUE "\033[34m"
#define RESET "\033[0m"

struct printer {
	const struct document *document;
	struct render_style style;
	struct output *out;
	size_t at; /* the cursor's column */
	size_t owed; /* spaces that are written only if something follows them */
	bool started;
};

static void put(struct printer *printer, const char *colour, const char *text)
{
	bool coloured = colour && printer->style.colour;

	if (!*text)
		return;
	for (; printer->owed; printer->owed--, printer->at++)
		output_char(printer->out, ' ');
	output_text(printer->out, coloured ? colour : "");
	output_text(printer->out, text);
	output_text(printer->out, coloured ? RESET : "");
	printer->at += width_of(text);
}

static void end_line(struct printer *printer)
{
	output_char(printer->out, '\n');
	printer->at = printer->owed = 0;
	printer->started = true;
}

static void put_line(struct printer *printer, const char *colour, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	put(printer, colour, printable);
	end_line(printer);
}

static void start_paragraph(struct printer *printer)
{
	if (printer->started)
		end_line(printer);
}

static const char *heat_colour(float heat)
{
	if (heat >= ROW_BURNING)
		return BOLD_RED;
	if (heat >= ROW_HOT)
		return RED;
	return heat >= ROW_WARM ? YELLOW : NULL;
}

/* Breaks the line after a separator, and goes on under the cell's start. */
static void put_wrapped(struct printer *printer, char *text, const char *separator)
{
	size_t margin = printer->at + printer->owed;

	while (*text) {
		char *end = strstr(text, separator);

		/* A separator ends with a space, which is where the line may break. */
		end = end ? end + strlen(separator) - 1 : text + strlen(text);
		char *next = *end ? end + 1 : end;
		*end = '\0';
		if (printer->style.width && printer->at > margin &&
		    printer->at + 1 + width_of(text) > printer->style.width) {
			end_line(printer);
			printer->owed = margin + (separator[1] ? GAP : 0);
		}
		put(printer, NULL, text);
		printer->owed = 1;
		text = next;
	}
}

static void put_name(struct printer *printer, const struct row *row, const char *guide, char *name, size_t width)
{
	size_t taken = width_of(guide) + remark_width(row);

	/* A name deep in a tree pushes its row out, before it is cut to nothing. */
	if (printer->style.width)
		width_shorten(name, taken ? larger(minus(width, taken), MIN_NAME) : width, false);
	put(printer, DIM, guide);
	put(printer, heat_colour(row->heat), name);
	if (row->remark) {
		printer->owed++;
		put(printer, DIM, row->remark);
	}
}

static void put_cell(struct printer *printer, struct grid *grid, size_t c, const struct row *row, const char *guide)
{
	const struct column *column = grid->columns.items[c];
	char *text = cells_text(printer->document, column, row, &grid->text);
	bool is_change = column->type == COLUMN_CHANGE || column->type == COLUMN_WEIGHT_CHANGE;

	if (column_is_number(column))
		printer->owed += minus(grid->widths[c], width_of(text));
	if (column->type == COLUMN_NAME) {
		put_name(printer, row, guide, text, grid->widths[c]);
	} else if (column->type == COLUMN_LOCATION) {
		if (printer->style.width)
			width_shorten(text, grid->widths[c], true);
		put(printer, DIM, text);
	} else if (column->type == COLUMN_CHAIN || column->type == COLUMN_MEMBERS) {
		put_wrapped(printer, text, column->type == COLUMN_CHAIN ? CHAIN_ARROW : ", ");
	} else if (is_change && *text != '0') {
		put(printer, *text == '+' ? RED : BLUE, text);
	} else {
		put(printer, NULL, text);
	}
}

/* Moves to the column after the one that starts at `*start`. */
static void next_column(struct printer *printer, size_t *start, size_t width)
{
	*start += width + GAP;
	printer->owed = larger(minus(*start, printer->at), GAP);
}

static void put_header(struct printer *printer, const struct grid *grid)
{
	size_t start = 0;

	for (size_t c = 0; c < grid->columns.len; c++) {
		const char *title = cells_title(grid->sheet, grid->columns.items[c]);

		if (column_is_number(grid->columns.items[c]))
			printer->owed += minus(grid->widths[c], width_of(title));
		put(printer, BOLD, title);
		next_column(printer, &start, grid->widths[c]);
	}
	end_line(printer);
}

static void put_rows(struct printer *printer, struct grid *grid)
{
	AUTO_GUIDES guides = guides_init(grid->sheet);

	for (size_t i = 0; i < grid->sheet->row_count; i++) {
		const struct row *row = sheet_row(grid->sheet, i);
		const char *guide = guides_for(&guides, i);
		bool starts_group = row->group && (!i || row->group != sheet_row(grid->sheet, i - 1)->group);
		size_t start = 0;

		if (starts_group && (i || grid->sheet->title))
			end_line(printer);
		if (starts_group)
			put_line(printer, NULL, row->group);
		if (starts_group || !i)
			put_header(printer, grid);
		for (size_t c = 0; c < grid->columns.len; c++) {
			put_cell(printer, grid, c, row, guide);
			next_column(printer, &start, grid->widths[c]);
		}
		end_line(printer);
	}
}

static void put_sheet(struct printer *printer, const struct sheet *sheet)
{
	CLEANUP(grid_deinit) struct grid grid = { sheet };

	grid_plan(&grid, printer->document, printer->style.width);
	start_paragraph(printer);
	if (sheet->title)
		put_line(printer, BOLD, sheet->title);
	put_rows(printer, &grid);
	if (sheet->footnote)
		put_line(printer, DIM, sheet->footnote);
}

void render_text(const struct document *document, struct render_style style, struct output *out)
{
	struct printer printer = { document, style, out };

	vec_each (line, &document->heading)
		put_line(&printer, NULL, *line);
	vec_each (sheet, &document->sheets) {
		if (!sheet->for_programs && (sheet->row_count || sheet->footnote))
			put_sheet(&printer, sheet);
	}
	if (document->closing.len || document->notes.len)
		start_paragraph(&printer);
	vec_each (line, &document->closing)
		put_line(&printer, NULL, *line);
	vec_each (note, &document->notes) {
		put(&printer, YELLOW, "Note:");
		printer.owed = 1;
		AUTO_FREE char *printable = text_printable(*note);
		put_wrapped(&printer, printable, " ");
		end_line(&printer);
	}
}
