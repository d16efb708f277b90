#include "formats/perf_script/header.h"

#include "base/memory.h"
#include "formats/perf_script/words.h"

enum { MAX_WORDS = 24, MISC_COLUMNS = 6, TIME_DECIMALS = 6 };

/* 0 unless the word is a time. */
static size_t decimals_of(struct text_span word)
{
	const char *point = span_cut_suffix(&word, ":") ? memchr(word.bytes, '.', word.size) : NULL;

	return point && span_consists_of(word, DIGITS ".") ? (size_t)(end_of(word) - point - 1) : 0;
}

static bool is_cpu(struct text_span word)
{
	return span_starts_with(word, "[") && span_cut_suffix(&word, "]") &&
	       span_consists_of(span_after(word, 1), DIGITS "-");
}

/* A task that has gone is -1. */
static bool is_task(struct text_span word)
{
	return span_consists_of(word, DIGITS "/-") && isdigit((unsigned char)end_of(word)[-1]);
}

static struct text_span last_word(struct text_span text)
{
	return cut_last_word(&text);
}

static void cut_time_of_day(struct text_span *fields)
{
	struct text_span before = *fields;
	struct text_span hour = cut_last_word(&before);
	struct text_span date = cut_last_word(&before);

	if (span_consists_of(hour, DIGITS ":.") && find_text(hour, ":") && span_consists_of(date, DIGITS "-"))
		fields->size = (size_t)(date.bytes - fields->bytes);
}

/* Letters for the privilege level, such as K and U. */
static void cut_misc(struct text_span *fields)
{
	struct text_span before = *fields;
	struct text_span word = cut_last_word(&before);

	if (span_consists_of(word, "KUHGgMESp") &&
	    (end_of(*fields) - word.bytes >= MISC_COLUMNS || is_task(last_word(before)) || is_cpu(last_word(before))))
		*fields = before;
}

static struct text_span without_guest(struct text_span command)
{
	static const char *const labels[] = { "VM:", "VCPU:" };

	for (size_t i = 0; i < ARRAY_LEN(labels) && span_starts_with(command, labels[i]); i++) {
		struct text_span rest = span_after(command, strlen(labels[i]));

		if (span_consists_of(cut_word(&rest), DIGITS))
			command = span_trim(rest);
	}
	return command;
}

/* Reads the fields before the time from the right, since a command may have spaces and end in digits. Returns whether
 * a thread is among them. */
static bool parse_task(struct text_span fields, struct perf_header *header)
{
	cut_time_of_day(&fields);
	cut_misc(&fields);
	if (is_cpu(last_word(fields)))
		cut_last_word(&fields);
	bool has_task = is_task(last_word(fields));

	if (has_task) {
		struct text_span task = cut_last_word(&fields);
		char *slash = memchr(task.bytes, '/', task.size);

		header->pid = slash ? (uint32_t)number_of(task) : 0;
		header->tid = (uint32_t)number_of(slash ? span_after(task, (size_t)(slash + 1 - task.bytes)) : task);
	}
	header->command = without_guest(span_trim(fields));
	return has_task;
}

static void set_period(struct perf_header *header, struct text_span word)
{
	header->has_period = true;
	header->period = (double)number_of(word);
}

/* With no event after it, a period is known by being narrower than the addresses and weights that may stand there. */
static void parse_after_time(struct text_span rest, struct perf_header *header)
{
	struct text_span ahead = rest;
	struct text_span word = cut_word(&ahead);
	size_t width = (size_t)(end_of(word) - rest.bytes);

	if (span_consists_of(word, DIGITS)) {
		struct text_span after = ahead;
		struct text_span next = cut_word(&ahead);

		if (width <= ADDRESS_COLUMNS && (!next.size || span_ends_with(next, ":") || width > PERIOD_COLUMNS)) {
			set_period(header, word);
			rest = after;
			word = next;
		}
	}
	if (span_ends_with(word, ":")) {
		header->event = word;
		rest = ahead;
	}
	header->rest = rest;
}

/* There is no time. No thread ID is as wide as a period. */
static bool parse_before_event(struct text_span fields, struct perf_header *header)
{
	struct text_span before = fields;
	struct text_span word = cut_last_word(&before);
	struct text_span previous = last_word(before);
	size_t width = width_of(before, word) + !before.size;

	if (span_consists_of(word, DIGITS) && width <= ADDRESS_COLUMNS + MISC_COLUMNS &&
	    (width > PERIOD_COLUMNS || is_cpu(previous) || (is_task(previous) && find_text(previous, "/")))) {
		set_period(header, word);
		parse_task((struct text_span){ fields.bytes, (size_t)(word.bytes - fields.bytes) }, header);
		return before.size || width == PERIOD_COLUMNS + 1;
	}
	return parse_task(fields, header) && header->command.size;
}

/* "cycles:upp" and "cpu/cycles/u" give "cycles" and "cpu/cycles/". */
struct text_span perf_event_without_modifiers(struct text_span event)
{
	size_t size = event.size;

	while (size && event.bytes[size - 1] && strchr("ukhIGHpPSDWebRX", event.bytes[size - 1]))
		size--;
	if (size > 1 && event.bytes[size - 1] == ':')
		event.size = size - 1;
	else if (size && event.bytes[size - 1] == '/')
		event.size = size;
	return event;
}

static bool parse_around(struct text_span line, bool wants_time, struct perf_header *header)
{
	struct text_span rest = line;
	struct text_span word;

	for (size_t count = 0; count < MAX_WORDS && (word = cut_word(&rest)).size; count++) {
		struct text_span before = { line.bytes, (size_t)(word.bytes - line.bytes) };

		if (!span_ends_with(word, ":"))
			continue;
		*header = (struct perf_header){ .event = { word.bytes, wants_time ? 0 : word.size }, .rest = rest };
		if (!wants_time && parse_before_event(before, header))
			return true;
		if (wants_time && decimals_of(word) &&
		    (parse_task(before, header) || decimals_of(word) >= TIME_DECIMALS)) {
			parse_after_time(rest, header);
			return true;
		}
	}
	return false;
}

bool perf_parse_header(struct text_span line, struct perf_header *header)
{
	if (!line.size || *line.bytes == '\t' ||
	    !(parse_around(line, true, header) || parse_around(line, false, header)))
		return false;
	span_cut_suffix(&header->event, ":");
	header->event = perf_event_without_modifiers(header->event);
	return true;
}

struct text_span perf_event_on_any_core(struct text_span event)
{
	static const char *const core_units[] = { "cpu_", "armv", "apple_" };
	struct text_span name = event;
	const char *slash = span_cut_suffix(&name, "/") ? find_text(name, "/") : NULL;

	for (size_t i = 0; slash && i < ARRAY_LEN(core_units); i++) {
		if (span_starts_with(name, core_units[i]))
			return perf_event_without_modifiers(span_after(name, (size_t)(slash + 1 - name.bytes)));
	}
	return event;
}
