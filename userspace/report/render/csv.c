/* One header and one rectangle of cells. When a view has several sheets, a first column, "table", tells them apart. */
#include "base/text.h"
#include "report/render/renderers.h"

#include <math.h>

static void put_text(struct output *out, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);
	char first = printable[strspn(printable, " ")];
	bool is_formula = first && strchr("=+-@", first);
	/* Spreadsheets in some locales split at semicolons. */
	bool quoted = is_formula || strpbrk(printable, "\",;");

	output_text(out, quoted ? "\"" : "");
	output_text(out, is_formula ? "'" : "");
	for (const char *at = printable; *at; at++) {
		output_text(out, *at == '"' ? "\"" : "");
		output_char(out, *at);
	}
	output_text(out, quoted ? "\"" : "");
}

static void put_list(struct output *out, const struct label_list *list)
{
	AUTO_VEC struct byte_vec text = { 0 };

	for (size_t i = 0; i < list->len; i++) {
		vec_append(&text, ";", i ? 1 : 0);
		vec_append(&text, list->labels[i]->qualified, strlen(list->labels[i]->qualified));
	}
	vec_push(&text, '\0');
	put_text(out, text.items);
}

static void put_cell(struct output *out, const struct document *document, const struct column *column,
		     const struct row *row)
{
	const void *field = cell_field(column, row);

	if (column_is_number(column)) {
		double value = cell_number_for_programs(document, column, row);

		if (!isnan(value))
			output_double(out, value);
	} else if (column->type == COLUMN_FLAG) {
		output_text(out, *(const bool *)field ? "true" : "false");
	} else if (column->type == COLUMN_TEXT) {
		put_text(out, *(const char *const *)field ? *(const char *const *)field : "");
	} else if (column->type == COLUMN_NAME) {
		put_text(out, (*(const struct label *const *)field)->name);
	} else if (column->type == COLUMN_LOCATION) {
		put_text(out, (*(const struct label *const *)field)->location);
	} else {
		put_list(out, field);
	}
}

static bool is_wanted(const struct sheet *sheet)
{
	return sheet->key && !sheet->aside;
}

static size_t find_key(const struct string_vec *keys, const char *key)
{
	size_t i = 0;

	while (i < keys->len && strcmp(keys->items[i], key) != 0)
		i++;
	return i;
}

static void put_sheet(struct output *out, const struct document *document, const struct sheet *sheet,
		      const struct string_vec *keys, bool named)
{
	AUTO_FREE const struct column **columns = mem_array(keys->len, sizeof(const struct column *));

	sheet_each_column (column, sheet) {
		if (column_is_for_programs(document, column))
			columns[find_key(keys, column->key)] = column;
	}
	for (size_t row = 0; row < sheet->row_count; row++) {
		output_text(out, named ? sheet->key : "");
		for (size_t i = 0; i < keys->len; i++) {
			output_text(out, i || named ? "," : "");
			if (columns[i])
				put_cell(out, document, columns[i], sheet_row(sheet, row));
		}
		output_char(out, '\n');
	}
}

void render_csv(const struct document *document, struct render_style style, struct output *out)
{
	AUTO_VEC struct string_vec keys = { 0 };
	size_t sheets = 0;

	vec_each (sheet, &document->sheets) {
		sheets += is_wanted(sheet);
		sheet_each_column (column, sheet) {
			if (is_wanted(sheet) && column_is_for_programs(document, column) &&
			    find_key(&keys, column->key) == keys.len)
				vec_push(&keys, column->key);
		}
	}
	output_text(out, sheets > 1 ? "table," : "");
	for (size_t i = 0; i < keys.len; i++)
		output_printf(out, "%s%s", i ? "," : "", keys.items[i]);
	output_char(out, '\n');
	vec_each (sheet, &document->sheets) {
		if (is_wanted(sheet))
			put_sheet(out, document, sheet, &keys, sheets > 1);
	}
}
