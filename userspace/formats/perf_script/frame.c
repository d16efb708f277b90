#include "formats/perf_script/frame.h"

#include "base/memory.h"
#include "formats/perf_script/words.h"

/* The position of the bracket that matches the last byte, which is ')', or else the size. */
static size_t opening_bracket(struct text_span text)
{
	long depth = 0;

	for (size_t at = text.size; at-- > 0;) {
		depth += (text.bytes[at] == ')') - (text.bytes[at] == '(');
		if (depth == 0)
			return at;
	}
	return text.size;
}

static struct text_span without_offset(struct text_span symbol)
{
	struct text_span head = symbol;

	while (head.size && isxdigit((unsigned char)head.bytes[head.size - 1]))
		head.size--;
	return span_cut_suffix(&head, "+0x") ? head : symbol;
}

bool perf_parse_frame(struct text_span line, struct perf_frame *frame)
{
	struct text_span address = cut_word(&line);

	*frame = (struct perf_frame){ .module = { line.bytes, 0 } };
	for (size_t i = 0; i < address.size; i++) {
		int digit = (unsigned char)address.bytes[i];

		if (!isxdigit(digit))
			return false;
		frame->address =
			frame->address << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : (digit | ' ') - 'a' + 10);
	}
	size_t open = span_ends_with(line, ")") ? opening_bracket(line) : line.size;
	if (open && open < line.size && span_is_blank(line.bytes[open - 1])) {
		frame->module = without_offset((struct text_span){ line.bytes + open + 1, line.size - open - 2 });
		line.size = open;
	}
	frame->symbol = without_offset(span_trim(line));
	return address.size && address.size <= 16;
}

/* The ip field is a blank and 16 columns. Of the fields that may come before it, only the first is as wide, by the
 * blank after the event. */
static bool find_address(struct text_span rest, struct text_span *frame)
{
	for (struct text_span before = rest; before.size;) {
		struct text_span word = cut_last_word(&before);
		size_t needed = ADDRESS_COLUMNS + 1 + (!before.size && word.size < ADDRESS_COLUMNS);

		if (span_consists_of(word, HEX_DIGITS) && width_of(before, word) >= needed) {
			*frame = span_after(rest, (size_t)(word.bytes - rest.bytes));
			return true;
		}
	}
	return false;
}

bool perf_parse_sampled_frame(struct text_span rest, bool is_tracepoint, struct perf_frame *frame)
{
	const char *arrow = find_text(rest, " => ");
	struct text_span found;

	/* A branch has its target after the arrow. */
	if ((arrow && find_address((struct text_span){ rest.bytes, (size_t)(arrow - rest.bytes) }, &found) &&
	     span_ends_with(found, ")")) ||
	    find_address(rest, &found))
		return perf_parse_frame(found, frame);
	/* Another program's imitation, without columns. */
	found = rest;
	return end_of(cut_word(&found)) - rest.bytes <= ADDRESS_COLUMNS && perf_parse_frame(rest, frame) &&
	       (is_tracepoint ? frame->module.size : frame->symbol.size);
}

bool perf_has_address_column(struct text_span line)
{
	struct text_span frame;

	if (span_starts_with(line, "\t") && line.size > ADDRESS_COLUMNS)
		return span_consists_of(span_trim((struct text_span){ line.bytes, ADDRESS_COLUMNS + 1 }), HEX_DIGITS);
	/* A folded stack's count may be padded too. */
	return find_address(line, &frame) && !span_consists_of(cut_last_word(&frame), DIGITS ".");
}

bool perf_parse_location(struct text_span line, struct perf_location *location)
{
	bool is_indented = span_starts_with(line, "  ");

	line = span_trim(line);
	*location =
		(struct perf_location){ .file = { line.bytes, 0 }, .inlined = span_cut_suffix(&line, " (inlined)") };
	const char *discriminator = find_text(line, " (discriminator ");
	line.size = discriminator ? (size_t)(discriminator - line.bytes) : line.size;
	char *colon = memrchr(line.bytes, ':', line.size);
	if (!is_indented || !colon)
		return is_indented && span_ends_with(line, "]");
	struct text_span number = span_after(line, (size_t)(colon + 1 - line.bytes));
	location->line = (uint32_t)number_of(number);
	location->file.size = location->line ? (size_t)(colon - line.bytes) : 0;
	return span_consists_of(number, DIGITS "?");
}

struct text_span perf_without_parameters(struct text_span symbol)
{
	struct text_span head = symbol;

	span_cut_suffix(&head, " const");
	if (!span_ends_with(head, ")"))
		return symbol;
	size_t open = opening_bracket(head);
	if (!open || open == head.size)
		return symbol;
	head.size = open;
	return span_ends_with(head, "operator") ? symbol : head;
}
