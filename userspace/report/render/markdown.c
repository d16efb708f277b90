/* GitHub's tables. Names go in code spans and sentences are escaped, so that neither can become markup. */
#include "base/text.h"
#include "report/render/cells.h"
#include "report/render/renderers.h"

static void put_escaped(struct output *out, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	for (const char *at = printable; *at; at++) {
		if (strchr("\\`*_[]<>|&~$#@", *at) || (at == printable && strchr("-+=", *at)))
			output_char(out, '\\');
		output_char(out, *at);
	}
}

static void put_paragraph(struct output *out, const char *prefix, const char *text)
{
	if (!text)
		return;
	output_text(out, prefix);
	put_escaped(out, text);
	output_text(out, "\n\n");
}

static void put_backticks(struct output *out, size_t count)
{
	while (count--)
		output_char(out, '`');
}

static void put_code(struct output *out, const char *text)
{
	size_t longest = 0;

	if (!*text)
		return;
	/* Parsers disagree on whether a pipe after a backslash ends the cell, so such a name is plain text. */
	if (strstr(text, "\\|")) {
		put_escaped(out, text);
		return;
	}
	for (const char *run = strchr(text, '`'); run; run = strchr(run + strspn(run, "`"), '`'))
		longest = strspn(run, "`") > longest ? strspn(run, "`") : longest;
	put_backticks(out, longest + 1);
	output_text(out, longest ? " " : "");
	for (; *text; text++) {
		output_text(out, *text == '|' ? "\\" : "");
		output_char(out, *text);
	}
	output_text(out, longest ? " " : "");
	put_backticks(out, longest + 1);
}

/* Ordinary spaces would be dropped. */
static void put_guide(struct output *out, const char *guide)
{
	for (; *guide; guide++) {
		if (*guide == ' ')
			output_text(out, "\u2007");
		else
			output_char(out, *guide);
	}
}

static void put_header(struct output *out, const struct sheet *sheet, const struct column_vec *columns)
{
	vec_each (column, columns)
		output_printf(out, "| %s ", cells_title(sheet, *column));
	output_text(out, "|\n");
	vec_each (column, columns)
		output_text(out, column_is_number(*column) ? "| ---: " : "| --- ");
	output_text(out, "|\n");
}

static void put_row(struct output *out, const struct document *document, const struct column_vec *columns,
		    const struct row *row, const char *guide)
{
	AUTO_VEC struct byte_vec buffer = { 0 };

	vec_each (column, columns) {
		const char *text = cells_text(document, *column, row, &buffer);
		enum column_type type = (*column)->type;

		output_text(out, "| ");
		put_guide(out, type == COLUMN_NAME ? guide : "");
		if (column_is_number(*column))
			output_text(out, text);
		else if (type >= COLUMN_NAME)
			put_code(out, text);
		else
			put_escaped(out, text);
		if (type == COLUMN_NAME && row->remark)
			output_printf(out, " %s", row->remark);
		output_char(out, ' ');
	}
	output_text(out, "|\n");
}

static void put_sheet(struct output *out, const struct document *document, const struct sheet *sheet)
{
	AUTO_VEC struct column_vec columns = cells_columns(document, sheet);
	AUTO_GUIDES guides = guides_init(sheet);

	put_paragraph(out, "### ", sheet->title);
	for (size_t i = 0; i < sheet->row_count; i++) {
		const struct row *row = sheet_row(sheet, i);

		if (!i || row->group != sheet_row(sheet, i - 1)->group) {
			output_text(out, i ? "\n" : "");
			put_paragraph(out, "#### ", row->group);
			put_header(out, sheet, &columns);
		}
		put_row(out, document, &columns, row, guides_for(&guides, i));
	}
	output_text(out, sheet->row_count ? "\n" : "");
	put_paragraph(out, "", sheet->footnote);
}

void render_markdown(const struct document *document, struct render_style style, struct output *out)
{
	vec_each (line, &document->heading)
		put_paragraph(out, "", *line);
	vec_each (sheet, &document->sheets) {
		if (!sheet->for_programs && (sheet->row_count || sheet->footnote))
			put_sheet(out, document, sheet);
	}
	vec_each (line, &document->closing)
		put_paragraph(out, "", *line);
	vec_each (note, &document->notes)
		put_paragraph(out, "Note: ", *note);
}
