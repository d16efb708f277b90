#include "report/document.h"

#include "base/clock.h"

#include <math.h>

void document_deinit(struct document *document)
{
	vec_each (allocation, &document->owned)
		free(*allocation);
	vec_free(&document->owned);
	vec_free(&document->fields);
	vec_free(&document->heading);
	vec_free(&document->sheets);
	vec_free(&document->closing);
	vec_free(&document->notes);
}

void *document_own(struct document *document, void *allocation)
{
	vec_push(&document->owned, allocation);
	return allocation;
}

const char *document_printf(struct document *document, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = mem_vprintf(format, args);
	va_end(args);
	return document_own(document, text);
}

bool column_is_for_programs(const struct document *document, const struct column *column)
{
	return column->key && !(column->needs & ~document->features);
}

bool column_is_for_people(const struct document *document, const struct column *column)
{
	return column->title && !((column->needs | column->shown_with) & ~document->features);
}

double cell_number(const struct document *document, const struct column *column, const struct row *row)
{
	double value = *(const double *)cell_field(column, row);

	if (column->type == COLUMN_SHARE)
		value *= 100;
	if (column->divisor) {
		double divisor = *(const double *)((const char *)row + column->divisor);

		return divisor != 0 ? value / divisor : NAN;
	}
	if (column->type == COLUMN_SHARE)
		return document->total != 0 ? value / document->total : 0;
	return (column->type == COLUMN_ID || column->type == COLUMN_CALLS) && value == 0 ? NAN : value;
}

double document_weight_for_programs(const struct document *document, double weight)
{
	return document->unit == UNIT_NANOSECONDS ? weight / NS_PER_S : weight;
}

double cell_number_for_programs(const struct document *document, const struct column *column, const struct row *row)
{
	double value = cell_number(document, column, row);

	if (column->type == COLUMN_WEIGHT || column->type == COLUMN_WEIGHT_CHANGE)
		return document_weight_for_programs(document, value);
	return column->type == COLUMN_TIME || column->type == COLUMN_MOMENT ? value / NS_PER_S : value;
}
