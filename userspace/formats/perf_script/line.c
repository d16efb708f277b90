#include "formats/perf_script/line.h"

#include "base/memory.h"

#include <ctype.h>

#define DIGITS "0123456789"

/* perf pads the period to 10 columns, and no thread ID is that wide. */
enum { MAX_WORDS = 24, PERIOD_COLUMNS = 10 };

static struct text_span cut_word(struct text_span *rest)
{
	*rest = span_trim(*rest);
	struct text_span word = { rest->bytes, 0 };

	while (word.size < rest->size && !span_is_blank(word.bytes[word.size]))
		word.size++;
	*rest = span_after(*rest, word.size);
	return word;
}

static uint64_t number_of(struct text_span digits)
{
	uint64_t value = 0;

	for (size_t i = 0; i < digits.size && isdigit((unsigned char)digits.bytes[i]); i++)
		value = value * 10 + (uint64_t)(digits.bytes[i] - '0');
	return value;
}

static bool is_time(struct text_span word)
{
	return span_cut_suffix(&word, ":") && span_consists_of(word, DIGITS ".") && memchr(word.bytes, '.', word.size);
}

static bool is_cpu(struct text_span word)
{
	return span_starts_with(word, "[") && span_cut_suffix(&word, "]") &&
	       span_consists_of(span_after(word, 1), DIGITS "-");
}

/* A task that has gone is -1. */
static bool is_task(struct text_span word)
{
	return span_consists_of(word, DIGITS "/-") && isdigit((unsigned char)word.bytes[word.size - 1]);
}

/* Reads the fields before words[count], from the right, since a command may have spaces and end in digits. */
static bool parse_task(const struct text_span *words, size_t count, struct perf_header *header)
{
	count -= count && is_cpu(words[count - 1]);
	if (count < 2 || !is_task(words[count - 1]))
		return false;
	struct text_span task = words[count - 1];
	char *slash = memchr(task.bytes, '/', task.size);
	const struct text_span *last = &words[count - 2];

	header->pid = slash ? (uint32_t)number_of(task) : 0;
	header->tid = (uint32_t)number_of(slash ? span_after(task, (size_t)(slash + 1 - task.bytes)) : task);
	header->command = (struct text_span){ words[0].bytes, (size_t)(last->bytes + last->size - words[0].bytes) };
	return true;
}

static void set_period(struct perf_header *header, struct text_span word)
{
	header->has_period = true;
	header->period = (double)number_of(word);
}

static void parse_after_time(struct text_span rest, struct perf_header *header)
{
	struct text_span ahead = rest;
	struct text_span first = cut_word(&ahead);
	struct text_span after_first = ahead;
	struct text_span second = cut_word(&ahead);

	if (span_consists_of(first, DIGITS) && (!second.size || span_ends_with(second, ":"))) {
		set_period(header, first);
		header->event = second;
		rest = ahead;
	} else if (span_ends_with(first, ":")) {
		header->event = first;
		rest = after_first;
	}
	header->rest = span_trim(rest);
}

/* words[at] is the event, and there is no time. */
static bool parse_before_event(const struct text_span *words, size_t at, struct perf_header *header)
{
	if (at >= 3 && span_consists_of(words[at - 1], DIGITS)) {
		const struct text_span *before = &words[at - 2];
		bool is_wide =
			words[at - 1].bytes + words[at - 1].size - (before->bytes + before->size) > PERIOD_COLUMNS;

		if ((is_wide || is_cpu(*before) || memchr(before->bytes, '/', before->size)) &&
		    parse_task(words, at - 1, header)) {
			set_period(header, words[at - 1]);
			return true;
		}
	}
	return parse_task(words, at, header);
}

struct text_span perf_without_modifiers(struct text_span event)
{
	size_t size = event.size;

	while (size && event.bytes[size - 1] && strchr("ukhIGHpPSDWeb", event.bytes[size - 1]))
		size--;
	if (size > 1 && event.bytes[size - 1] == ':')
		event.size = size - 1;
	else if (size && event.bytes[size - 1] == '/')
		event.size = size;
	return event;
}

bool perf_parse_header(struct text_span line, struct perf_header *header)
{
	struct text_span words[MAX_WORDS];
	struct text_span rest = line;
	size_t count = 0;
	bool found = false;

	*header = (struct perf_header){ .event = { line.bytes, 0 } };
	if (!line.size || *line.bytes == '\t')
		return false;
	while (!found && count < MAX_WORDS && (words[count] = cut_word(&rest)).size) {
		found = is_time(words[count]) && parse_task(words, count, header);
		count++;
	}
	if (found)
		parse_after_time(rest, header);
	for (size_t at = 2; !found && at < count; at++) {
		found = span_ends_with(words[at], ":") && parse_before_event(words, at, header);
		header->event = words[at];
		header->rest = span_trim(span_after(line, (size_t)(words[at].bytes + words[at].size - line.bytes)));
	}
	span_cut_suffix(&header->event, ":");
	header->event = perf_without_modifiers(header->event);
	return found;
}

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
		frame->module = (struct text_span){ line.bytes + open + 1, line.size - open - 2 };
		line.size = open;
	}
	frame->symbol = without_offset(span_trim(line));
	return address.size && address.size <= 16;
}

bool perf_parse_location(struct text_span line, struct perf_location *location)
{
	bool is_indented = span_starts_with(line, "  ");

	line = span_trim(line);
	*location =
		(struct perf_location){ .file = { line.bytes, 0 }, .inlined = span_cut_suffix(&line, " (inlined)") };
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
