#include "report/render/cells.h"

#include "profile/metrics.h"

#include <math.h>
#include <stdio.h>

/* A tree starts again from the left at every multiple of this depth, so that lines stay short. */
enum { GUIDE_LEVELS = 32, BAR_CELLS = 30 };

static void append(struct byte_vec *text, const char *part)
{
	vec_append(text, part, strlen(part));
}

static void append_printable(struct byte_vec *text, const char *part)
{
	AUTO_FREE char *printable = text_printable(part);

	append(text, printable);
}

static struct short_text percent_text(double percent)
{
	struct short_text out = { "<0.1%" };

	if (percent <= 0 || percent >= 0.05)
		snprintf(out.text, sizeof(out.text), fabs(percent) < 1e9 ? "%.1f%%" : "%.1e%%", percent);
	return out;
}

static struct short_text number_text(const struct document *document, enum column_type type, double value)
{
	struct short_text out = { "-" };

	if (isnan(value))
		return out;
	switch (type) {
	case COLUMN_WEIGHT:
		return value == 0 ? (struct short_text){ "0" } : metric_text(document->unit, value);
	case COLUMN_SHARE:
	case COLUMN_PERCENT:
		return percent_text(value);
	case COLUMN_CHANGE:
		snprintf(out.text, sizeof(out.text), fabs(value) < 0.005 ? "0" : "%+.2f", value);
		return out;
	case COLUMN_WEIGHT_CHANGE:
		snprintf(out.text, sizeof(out.text), "%s%.40s", value > 0 ? "+" : "",
			 value == 0 ? "0" : metric_text(document->unit, value).text);
		return out;
	case COLUMN_TIME:
		return value == 0 ? (struct short_text){ "0" } : text_time(value);
	case COLUMN_MOMENT:
		snprintf(out.text, sizeof(out.text), "%.3fs", value / 1e9);
		return out;
	case COLUMN_BYTES:
		return value == 0 ? (struct short_text){ "0" } : text_bytes(value);
	case COLUMN_COUNT:
	case COLUMN_CALLS:
		return text_count(value < 100 ? value : round(value));
	default:
		snprintf(out.text, sizeof(out.text), "%.0f", value);
		return out;
	}
}

static void append_bar(struct byte_vec *text, double fraction)
{
	int cells = fraction > 0 && fraction <= 1 ? (int)ceil(fraction * BAR_CELLS) : 0;

	for (int i = 0; i < cells; i++)
		append(text, "█");
}

static void append_chain(struct byte_vec *text, const struct label_list *chain)
{
	append(text, chain->cut_before ? "…" CHAIN_ARROW : "");
	for (size_t i = 0; i < chain->len; i++) {
		append(text, i ? CHAIN_ARROW : "");
		append_printable(text, chain->labels[i]->qualified);
	}
	append(text, chain->cut_after ? CHAIN_ARROW "…" : "");
	append(text, chain->remark ? chain->remark : "");
}

static void append_members(struct byte_vec *text, const struct document *document, const struct label_list *members)
{
	for (size_t i = 0; i < members->len && i < members->shown; i++) {
		append(text, i ? ", " : "");
		append_printable(text, members->labels[i]->qualified);
		append(text, " ");
		append(text, percent_text(100 * members->weights[i] / (members->whole ?: document->total)).text);
	}
	if (members->shown && members->len > members->shown) {
		append(text, " and ");
		append(text, text_count((double)(members->len - members->shown)).text);
		append(text, " more");
	}
}

static void append_cell(struct byte_vec *text, const struct document *document, const struct column *column,
			const struct row *row)
{
	const void *field = cell_field(column, row);

	switch (column->type) {
	case COLUMN_BAR:
		append_bar(text, *(const double *)field);
		break;
	case COLUMN_FLAG:
		append(text, *(const bool *)field ? "yes" : "");
		break;
	case COLUMN_TEXT:
		append_printable(text, *(const char *const *)field ? *(const char *const *)field : "");
		break;
	case COLUMN_NAME:
		append_printable(text, (*(const struct label *const *)field)->name);
		break;
	case COLUMN_LOCATION:
		append_printable(text,
				 row->whereabouts ? row->whereabouts : (*(const struct label *const *)field)->location);
		break;
	case COLUMN_CHAIN:
		append_chain(text, field);
		break;
	case COLUMN_MEMBERS:
		append_members(text, document, field);
		break;
	default:
		if (!column->is_sparse || !isnan(cell_number(document, column, row)))
			append(text, number_text(document, column->type, cell_number(document, column, row)).text);
	}
}

char *cells_text(const struct document *document, const struct column *column, const struct row *row,
		 struct byte_vec *text)
{
	text->len = 0;
	append_cell(text, document, column, row);
	vec_append(text, "\0\0\0", 4);
	return text->items;
}

static bool has_text(const struct document *document, const struct sheet *sheet, const struct column *column)
{
	AUTO_VEC struct byte_vec text = { 0 };

	for (size_t i = 0; i < sheet->row_count; i++) {
		if (*cells_text(document, column, sheet_row(sheet, i), &text))
			return true;
	}
	return false;
}

struct column_vec cells_columns(const struct document *document, const struct sheet *sheet)
{
	struct column_vec columns = { 0 };

	sheet_each_column (column, sheet) {
		if (column_is_for_people(document, column) && has_text(document, sheet, column))
			vec_push(&columns, column);
	}
	return columns;
}

const char *cells_title(const struct sheet *sheet, const struct column *column)
{
	return column->type == COLUMN_NAME && sheet->name_title ? sheet->name_title : column->title;
}

struct guides guides_init(const struct sheet *sheet)
{
	struct guides guides = { sheet, mem_array(sheet->row_count, sizeof(bool)) };

	for (size_t i = sheet->row_count; i-- > 0;) {
		uint32_t depth = sheet_row(sheet, i)->depth;

		vec_resize(&guides.open, (size_t)depth + 1);
		guides.has_next[i] = guides.open.items[depth];
		guides.open.items[depth] = true;
	}
	return guides;
}

void guides_deinit(struct guides *guides)
{
	free(guides->has_next);
	vec_free(&guides->open);
	vec_free(&guides->text);
}

const char *guides_for(struct guides *guides, size_t row)
{
	uint32_t depth = sheet_row(guides->sheet, row)->depth;

	if (depth < 2)
		return "";
	uint32_t skipped = (depth - 2) / GUIDE_LEVELS * GUIDE_LEVELS;
	guides->text.len = 0;
	vec_resize(&guides->open, (size_t)depth + 1);
	guides->open.items[depth] = (char)guides->has_next[row];
	if (skipped) {
		char prefix[16];

		snprintf(prefix, sizeof(prefix), "+%u ", skipped);
		append(&guides->text, prefix);
	}
	for (uint32_t level = skipped + 2; level < depth; level++)
		append(&guides->text, guides->open.items[level] ? "│ " : "  ");
	append(&guides->text, guides->has_next[row] ? "├ " : "└ ");
	vec_push(&guides->text, '\0');
	return guides->text.items;
}
