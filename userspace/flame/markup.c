#include "flame/markup.h"

#include "base/json.h"
#include "base/text.h"

#define GREATER_OR_EQUAL 0x2265

/* Glyphs that the font lacks come from another, of any width, so all but the common alphabets count as wide. */
static size_t character_columns(uint32_t character)
{
	if (character >= 0x300 && character < 0x370)
		return 0;
	return character < 0x1100 || character == GREATER_OR_EQUAL ? 1 : 2;
}

size_t markup_columns(const char *text)
{
	size_t columns = text_plain_length(text);

	if (!text[columns])
		return columns;
	AUTO_FREE char *printable = text_printable(text + columns);
	for (const char *at = printable; *at;)
		columns += character_columns(text_next(&at));
	return columns;
}

static const char *escape(uint32_t character)
{
	switch (character) {
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '&':
		return "&amp;";
	case '"':
		return "&quot;";
	case 0xfffe: /* XML has no way to spell these two. */
	case 0xffff:
		return TEXT_REPLACEMENT_UTF8;
	default:
		return NULL;
	}
}

static void write_columns(struct output *out, const char *text, size_t room)
{
	AUTO_FREE char *printable = text_printable(text);
	const char *unwritten = printable;
	const char *at = printable;

	for (const char *next = at; *next; at = next) {
		uint32_t character = text_next(&next);

		if (character_columns(character) > room)
			break;
		room -= character_columns(character);
		if (escape(character)) {
			output_bytes(out, unwritten, (size_t)(at - unwritten));
			output_text(out, escape(character));
			unwritten = next;
		}
	}
	output_bytes(out, unwritten, (size_t)(at - unwritten));
}

void markup_text(struct output *out, const char *text)
{
	size_t plain = text_plain_length(text);

	if (!text[plain] && !strpbrk(text, "<>&\""))
		output_bytes(out, text, plain);
	else
		write_columns(out, text, SIZE_MAX);
}

void markup_cut_text(struct output *out, const char *text, size_t room)
{
	if (markup_columns(text) <= room) {
		markup_text(out, text);
	} else if (room) {
		write_columns(out, text, room - 1);
		output_text(out, "…");
	}
}

void markup_json_string(struct output *out, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	json_quote_for_markup(out, printable);
}
