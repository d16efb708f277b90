#include "tests/unit/documents.h"

#include <stdio.h>

static _Noreturn void missing(const char *what, const char *name)
{
	fprintf(stderr, "there is no %s '%s'\n", what, name);
	abort();
}

const struct sheet *sheet_called(const struct document *document, const char *key)
{
	vec_each (sheet, &document->sheets) {
		if (sheet->key && strcmp(sheet->key, key) == 0)
			return sheet;
	}
	missing("sheet", key);
}

double figure_at(const struct document *document, const char *key, size_t row, const char *heading)
{
	const struct sheet *sheet = sheet_called(document, key);

	sheet_each_column (column, sheet) {
		if (row < sheet->row_count && column_is_for_programs(document, column) &&
		    strcmp(column->key, heading) == 0)
			return cell_number(document, column, sheet_row(sheet, row));
	}
	missing("cell", heading);
}

double figure_of(const struct document *document, const char *key, const char *name, const char *column)
{
	const struct sheet *sheet = sheet_called(document, key);

	for (size_t row = 0; row < sheet->row_count; row++) {
		if (strcmp(sheet_row(sheet, row)->label->name, name) == 0)
			return figure_at(document, key, row, column);
	}
	missing("row", name);
}

double figure_sum(const struct document *document, const char *key, const char *column)
{
	double sum = 0;

	for (size_t row = 0; row < sheet_called(document, key)->row_count; row++)
		sum += figure_at(document, key, row, column);
	return sum;
}
