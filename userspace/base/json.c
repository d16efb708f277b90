#include "base/json.h"

#include "base/text.h"

static bool is_plain(unsigned char byte, bool for_markup)
{
	return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\' &&
	       !(for_markup && (byte == '<' || byte == '>' || byte == '&'));
}

static void quote(struct output *out, const char *text, bool for_markup)
{
	output_char(out, '"');
	for (;;) {
		const char *start = text;

		while (is_plain((unsigned char)*text, for_markup))
			text++;
		output_bytes(out, start, (size_t)(text - start));
		if (!*text)
			break;
		start = text;
		uint32_t character = text_next(&text);
		if (character == '"' || character == '\\')
			output_printf(out, "\\%c", (char)character);
		/* XML forbids U+FFFE and U+FFFF, which follow the replacement character. */
		else if (character < 0x80 || text_is_control(character) ||
			 (character >= TEXT_REPLACEMENT && character <= 0xffff))
			output_printf(out, "\\u%04x", character);
		else
			output_bytes(out, start, (size_t)(text - start));
	}
	output_char(out, '"');
}

void json_quote(struct output *out, const char *text)
{
	quote(out, text, false);
}

void json_quote_for_markup(struct output *out, const char *text)
{
	quote(out, text, true);
}

void json_key(struct json *json, const char *key)
{
	if (json->needs_comma)
		output_char(json->out, ',');
	json->needs_comma = true;
	if (!key)
		return;
	output_char(json->out, '"');
	output_text(json->out, key);
	output_text(json->out, "\":");
}

void json_open(struct json *json, const char *key, char bracket)
{
	json_key(json, key);
	output_char(json->out, bracket);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	output_char(json->out, bracket);
	json->needs_comma = true;
}

void json_break(struct json *json)
{
	output_text(json->out, json->needs_comma ? ",\n" : "\n");
	json->needs_comma = false;
}

void json_string(struct json *json, const char *key, const char *text)
{
	json_key(json, key);
	json_quote(json->out, text);
}

void json_number(struct json *json, const char *key, double value)
{
	json_key(json, key);
	output_double(json->out, value);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
	json_key(json, key);
	output_uint(json->out, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_key(json, key);
	output_text(json->out, value ? "true" : "false");
}

void json_string_if_any(struct json *json, const char *key, const char *text)
{
	if (*text)
		json_string(json, key, text);
}

void json_number_if_any(struct json *json, const char *key, double value)
{
	if (value != 0)
		json_number(json, key, value);
}
