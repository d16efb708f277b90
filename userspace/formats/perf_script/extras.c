#include "formats/perf_script/extras.h"

#include "base/memory.h"
#include "formats/perf_script/frame.h"
#include "formats/perf_script/words.h"

/* A branch is FROM/TO/P/-/-/CYCLES, with X and A for the dashes in a transaction. */
static char *find_branch(struct text_span text)
{
	char *plain = find_text(text, "/-/-/");

	return plain ? plain : find_text(text, "/X/-/");
}

static bool is_page_size(struct text_span word)
{
	return span_equals(word, "N/A") ||
	       (word.size > 1 && span_consists_of(span_after(word, word.size - 1), "BKMG") &&
		span_consists_of((struct text_span){ word.bytes, word.size - 1 }, DIGITS));
}

static bool is_dump_of_bytes(struct text_span line)
{
	struct text_span rest = line;
	struct text_span offset = cut_word(&rest);

	if (span_equals(offset, "BPF"))
		return span_starts_with(rest, " output: ") || span_starts_with(rest, " string: ");
	return offset.bytes - line.bytes > ADDRESS_COLUMNS && span_cut_suffix(&offset, ":") &&
	       span_consists_of(offset, HEX_DIGITS);
}

bool perf_is_extra_line(struct text_span line)
{
	if (*line.bytes == '\t')
		return false;
	return (*line.bytes == '|' && line.size > 1 && isdigit((unsigned char)line.bytes[1])) ||
	       find_text(line, "\tmetric:") || span_starts_with(line, " ABI:") || span_starts_with(line, " ilen:") ||
	       span_starts_with(line, " insn:") || is_dump_of_bytes(line);
}

struct error *perf_cut_extras(struct text_span *text)
{
	static const char *const labels[] = { " ABI:", " ilen:", " insn:", "\t\t", "\t IPC:" };

	for (size_t i = 0; i < ARRAY_LEN(labels); i++) {
		const char *label = find_text(*text, labels[i]);

		text->size = label ? (size_t)(label - text->bytes) : text->size;
	}
	const char *branch = find_branch(*text);
	if (branch) {
		text->size = (size_t)(branch - text->bytes);
		if (!span_starts_with(cut_last_word(text), "0x"))
			return error_new("the field brstacksym cannot be told from the sampled function: "
					 "use 'perf script -F -brstacksym'");
	}
	struct text_span before = *text;
	struct text_span word = cut_last_word(&before);
	for (; is_page_size(word); word = cut_last_word(&before))
		*text = before;
	/* phys_addr has no blank of its own before its columns. */
	if (!word.size || (span_consists_of(word, HEX_DIGITS) && width_of(before, word) == ADDRESS_COLUMNS))
		*text = before;
	return NULL;
}

struct error *perf_cut_extras_of_line(struct text_span *line)
{
	if (span_starts_with(*line, "\t0") && line->size > ADDRESS_COLUMNS + 1 &&
	    line->bytes[ADDRESS_COLUMNS + 1] == '\t')
		return error_new("the field brstackinsn cannot be told from a call chain: "
				 "use 'perf script -F -brstackinsn,-brstackinsnlen'");
	if (*line->bytes == '\t') {
		/* The field disasm, whose "add" is also an address. */
		if (span_starts_with(*line, "\t\t") && line->size > 2 && isalpha((unsigned char)line->bytes[2]) &&
		    !perf_has_address_column(span_after(*line, 1)))
			line->size = 0;
		return NULL;
	}
	if (find_branch(*line) && !span_starts_with(*line, "  "))
		line->size = 0;
	return perf_cut_extras(line);
}
