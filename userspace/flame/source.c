#include "flame/source.h"

#include "base/json.h"
#include "flame/markup.h"

static void write_text(struct json *json, const char *key, const char *text)
{
	json_key(json, key);
	markup_json_string(json->out, text);
}

static void write_line(struct json *json, uint32_t number, struct listing_weight weight, const char *text)
{
	json_open(json, NULL, '[');
	json_uint(json, NULL, number);
	json_number(json, NULL, weight.self);
	json_number(json, NULL, weight.total);
	write_text(json, NULL, text ? text : "");
	json_close(json, ']');
}

static void write_listing(struct json *json, const struct code_listing *listing)
{
	json_open(json, NULL, '{');
	write_text(json, "name", listing->name);
	write_text(json, "module", listing->module);
	write_text(json, "file", listing->file);
	json_uint(json, "line", listing->start_line);
	json_number(json, "self", listing->weight.self);
	json_number(json, "total", listing->weight.total);
	json_open(json, "notes", '[');
	vec_each (note, &listing->notes)
		write_text(json, NULL, *note);
	json_close(json, ']');
	json_open(json, "lines", '[');
	vec_each (line, &listing->lines)
		write_line(json, line->number, line->weight, line->text);
	if (listing->unplaced.total > 0)
		write_line(json, 0, listing->unplaced, LISTING_UNPLACED);
	json_close(json, ']');
	json_close(json, '}');
}

void source_data_write(const struct listings *listings, struct output *out)
{
	struct json json = { out };

	if (!listings)
		return;
	output_text(out, "<script id=\"source\" type=\"application/json\">");
	json_open(&json, NULL, '[');
	vec_each (listing, &listings->list) {
		if (listing->lines.len)
			write_listing(&json, listing);
	}
	json_close(&json, ']');
	output_text(out, "</script>\n");
}
