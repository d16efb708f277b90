/* One object, with a row on each line. docs/report-json.md is a promise about what is written here. */
#include "base/json.h"
#include "report/render/renderers.h"

#include <math.h>

static void put_number(struct json *json, const char *key, double value)
{
	if (!isnan(value)) {
		json_number(json, key, value);
		return;
	}
	json_key(json, key);
	output_text(json->out, "null");
}

static void put_location(struct json *json, const char *key, const struct label *label)
{
	json_string(json, key, label->location);
	json_string_if_any(json, "module", label->module);
	json_string_if_any(json, "file", label->file);
	json_number_if_any(json, "line", label->line);
	json_string_if_any(json, "kind", label->kind);
}

static void put_chain(struct json *json, const char *key, const struct label_list *chain)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < chain->len; i++)
		json_string(json, NULL, chain->labels[i]->name);
	json_close(json, ']');
	json_open(json, "locations", '[');
	for (size_t i = 0; i < chain->len; i++)
		json_string(json, NULL, chain->labels[i]->location);
	json_close(json, ']');
}

static void put_members(struct json *json, const struct document *document, const char *key,
			const struct label_list *members)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < members->len; i++) {
		json_open(json, NULL, '{');
		json_string(json, "name", members->labels[i]->name);
		json_string(json, "location", members->labels[i]->location);
		json_number(json, "self", document_weight_for_programs(document, members->weights[i]));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_cell(struct json *json, const struct document *document, const struct column *column,
		     const struct row *row)
{
	const void *field = cell_field(column, row);

	if (column_is_number(column))
		put_number(json, column->key, cell_number_for_programs(document, column, row));
	else if (column->type == COLUMN_FLAG)
		json_bool(json, column->key, *(const bool *)field);
	else if (column->type == COLUMN_TEXT)
		json_string(json, column->key, *(const char *const *)field ? *(const char *const *)field : "");
	else if (column->type == COLUMN_NAME)
		json_string(json, column->key, (*(const struct label *const *)field)->name);
	else if (column->type == COLUMN_LOCATION)
		put_location(json, column->key, *(const struct label *const *)field);
	else if (column->type == COLUMN_CHAIN)
		put_chain(json, column->key, field);
	else
		put_members(json, document, column->key, field);
}

static void put_row(struct json *json, const struct document *document, const struct sheet *sheet, size_t row)
{
	json_open(json, sheet->single ? sheet->key : NULL, '{');
	sheet_each_column (column, sheet) {
		if (column_is_for_programs(document, column))
			put_cell(json, document, column, sheet_row(sheet, row));
	}
	json_close(json, '}');
}

static void put_sheet(struct json *json, const struct document *document, const struct sheet *sheet)
{
	json_break(json);
	if (sheet->single) {
		put_row(json, document, sheet, 0);
		return;
	}
	json_open(json, sheet->key, '[');
	for (size_t row = 0; row < sheet->row_count; row++) {
		json_break(json);
		put_row(json, document, sheet, row);
	}
	json_close(json, ']');
}

void render_json(const struct document *document, struct render_style style, struct output *out)
{
	struct json json = { out };

	json_open(&json, NULL, '{');
	vec_each (field, &document->fields) {
		if (field->text)
			json_string(&json, field->key, field->text);
		else
			put_number(&json, field->key, field->number);
	}
	vec_each (sheet, &document->sheets) {
		if (sheet->key)
			put_sheet(&json, document, sheet);
	}
	json_break(&json);
	json_open(&json, "notes", '[');
	vec_each (note, &document->notes)
		json_string(&json, NULL, *note);
	json_close(&json, ']');
	json_close(&json, '}');
	output_char(out, '\n');
}
