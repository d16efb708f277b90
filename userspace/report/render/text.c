/* Aligned columns. On a terminal, names and locations are shortened to fit and chains are wrapped. */
#include "base/text.h"
#include "report/render/cells.h"
#include "report/render/renderers.h"
#include "report/render/width.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define BOLD_RED "\033[1;31m"
#define YELLOW "\033[33m"
#define BLUE "\033[34m"
#define RESET "\033[0m"

/* Off a terminal, a cell wider than MAX_PADDED pushes its own row to the right, not every row. */
enum { GAP = 2, MAX_PADDED = 100, MIN_NAME = 24, MIN_LOCATION = 16 };

struct printer {
	const struct document *document;
	struct render_style style;
	struct output *out;
	size_t at; /* the cursor's column */
	size_t owed; /* spaces that are written only if something follows them */
	bool started;
};

struct layout {
	const struct sheet *sheet;
	struct column_vec columns;
	size_t *widths;
	struct byte_vec text;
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

static size_t minus(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

static size_t larger(size_t a, size_t b)
{
	return a > b ? a : b;
}

static size_t remark_width(const struct row *row)
{
	return row->remark ? 1 + width_of(row->remark) : 0;
}

static void measure(const struct document *document, struct layout *layout)
{
	AUTO_GUIDES guides = guides_init(layout->sheet);

	for (size_t c = 0; c < layout->columns.len; c++) {
		const struct column *column = layout->columns.items[c];

		layout->widths[c] = width_of(cells_title(layout->sheet, column));
		/* These come last, so nothing is aligned with their ends. */
		if (column->type == COLUMN_CHAIN || column->type == COLUMN_MEMBERS)
			continue;
		for (size_t i = 0; i < layout->sheet->row_count; i++) {
			const struct row *row = sheet_row(layout->sheet, i);
			size_t width = width_of(cells_text(document, column, row, &layout->text));

			if (column->type == COLUMN_NAME)
				width += width_of(guides_for(&guides, i)) + remark_width(row);
			layout->widths[c] = larger(layout->widths[c], width < MAX_PADDED ? width : MAX_PADDED);
		}
	}
}

/* Takes cells from whichever name or location is widest, until the sheet fits or they are all at their least. */
static void fit(struct layout *layout, size_t width)
{
	size_t used = 0;

	for (size_t c = 0; c < layout->columns.len; c++)
		used += layout->widths[c] + (c ? GAP : 0);
	for (; used > width; used--) {
		size_t *widest = NULL;
		size_t most = 0;

		for (size_t c = 0; c < layout->columns.len; c++) {
			enum column_type type = layout->columns.items[c]->type;
			size_t spare = 0;

			if (type == COLUMN_NAME)
				spare = minus(layout->widths[c], MIN_NAME);
			else if (type == COLUMN_LOCATION)
				spare = 3 * minus(layout->widths[c], MIN_LOCATION);
			if (spare > most) {
				most = spare;
				widest = &layout->widths[c];
			}
		}
		if (!widest)
			return;
		--*widest;
	}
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
			printer->owed = margin + GAP;
		}
		put(printer, NULL, text);
		printer->owed = 1;
		text = next;
	}
}

static void put_name(struct printer *printer, const struct row *row, const char *guide, char *name, size_t width)
{
	if (printer->style.width)
		width_shorten(name, larger(minus(width, width_of(guide) + remark_width(row)), MIN_NAME), false);
	put(printer, DIM, guide);
	put(printer, heat_colour(row->heat), name);
	if (row->remark) {
		printer->owed++;
		put(printer, DIM, row->remark);
	}
}

static void put_cell(struct printer *printer, struct layout *layout, size_t c, const struct row *row, const char *guide)
{
	const struct column *column = layout->columns.items[c];
	char *text = cells_text(printer->document, column, row, &layout->text);
	bool is_change = column->type == COLUMN_CHANGE || column->type == COLUMN_WEIGHT_CHANGE;

	if (column_is_number(column))
		printer->owed += minus(layout->widths[c], width_of(text));
	if (column->type == COLUMN_NAME) {
		put_name(printer, row, guide, text, layout->widths[c]);
	} else if (column->type == COLUMN_LOCATION) {
		if (printer->style.width)
			width_shorten(text, layout->widths[c], true);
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

static void put_header(struct printer *printer, const struct layout *layout)
{
	size_t start = 0;

	for (size_t c = 0; c < layout->columns.len; c++) {
		const char *title = cells_title(layout->sheet, layout->columns.items[c]);

		if (column_is_number(layout->columns.items[c]))
			printer->owed += minus(layout->widths[c], width_of(title));
		put(printer, BOLD, title);
		next_column(printer, &start, layout->widths[c]);
	}
	end_line(printer);
}

static void put_rows(struct printer *printer, struct layout *layout)
{
	AUTO_GUIDES guides = guides_init(layout->sheet);

	for (size_t i = 0; i < layout->sheet->row_count; i++) {
		const struct row *row = sheet_row(layout->sheet, i);
		const char *guide = guides_for(&guides, i);
		bool starts_group = row->group && (!i || row->group != sheet_row(layout->sheet, i - 1)->group);
		size_t start = 0;

		if (starts_group && (i || layout->sheet->title))
			end_line(printer);
		if (starts_group)
			put_line(printer, NULL, row->group);
		if (starts_group || !i)
			put_header(printer, layout);
		for (size_t c = 0; c < layout->columns.len; c++) {
			put_cell(printer, layout, c, row, guide);
			next_column(printer, &start, layout->widths[c]);
		}
		end_line(printer);
	}
}

static void put_sheet(struct printer *printer, const struct sheet *sheet)
{
	struct layout layout = { sheet, cells_columns(printer->document, sheet) };

	layout.widths = mem_array(layout.columns.len, sizeof(size_t));
	measure(printer->document, &layout);
	if (printer->style.width)
		fit(&layout, printer->style.width);
	start_paragraph(printer);
	if (sheet->title)
		put_line(printer, BOLD, sheet->title);
	put_rows(printer, &layout);
	if (sheet->footnote)
		put_line(printer, DIM, sheet->footnote);
	free(layout.widths);
	vec_free(&layout.columns);
	vec_free(&layout.text);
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
		put_line(&printer, NULL, *note);
	}
}
