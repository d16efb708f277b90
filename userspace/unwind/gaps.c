#include "unwind/gaps.h"

#include "arch/arch.h"
#include "unwind/walk.h"

#include <sys/param.h>

/* These bound memory and time. What lies past them is stepped by frame pointer. */
#define PIECE_SIZE (256U << 10)
#define FILE_BUDGET (8U << 20)
#define WINDOW_SIZE (32U << 10)
#define MAX_ENTRY_SIZE 256
#define CONTEXT_START_SIZE 16
/* Nearly every function is followed by padding. In large code, reading it all would cost more than the table. */
#define LARGE_CODE (4U << 20)

struct span {
	uint64_t start, end; /* in the file */
};

struct spans VEC(struct span);

struct scanner {
	struct elf_file *elf;
	const struct arch_unwinding *arch;
	struct row_writer *writer;
	struct elf_bytes window;
	uint64_t window_start, budget;
};

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct span *)a)->start, ((const struct span *)b)->start);
}

static void add_span(struct spans *spans, struct elf_file *elf, uint64_t address, uint64_t size)
{
	uint32_t start;

	if (elf_file_code_offset(elf, address, size, &start))
		vec_push(spans, (struct span){ start, start + size });
}

/* Sections where there are any, since a segment also holds data and filler that would derail decoding. */
static struct spans find_code(struct elf_file *elf)
{
	struct spans spans = { 0 };
	bool has_sections = elf_file_has_sections(elf);

	vec_each (section, &elf->sections)
		if (has_sections && section->header.sh_flags & SHF_EXECINSTR)
			add_span(&spans, elf, section->header.sh_addr, section->header.sh_size);
	for (size_t i = 0; !has_sections && i < elf->loads.len; i++)
		add_span(&spans, elf, elf->loads.items[i].address, elf->loads.items[i].size);
	vec_sort(&spans, compare_spans);
	return spans;
}

static struct cursor read_code(struct scanner *scanner, uint64_t start, uint64_t size)
{
	if (start < scanner->window_start || start + size > scanner->window_start + scanner->window.size) {
		elf_bytes_deinit(&scanner->window);
		scanner->window = elf_bytes_at_offset(scanner->elf, start, MAX(size, WINDOW_SIZE));
		scanner->window_start = start;
	}
	struct cursor window = elf_bytes_cursor(&scanner->window);

	cursor_seek(&window, start - scanner->window_start);
	return cursor_split(&window, size);
}

/* A return address belongs to the byte before it, so the padding before such a function is the entry point. */
static void mark_context_start(struct scanner *scanner, uint64_t at)
{
	if (!scanner->arch->starts_context(read_code(scanner, at, CONTEXT_START_SIZE)))
		return;
	rows_put(scanner->writer, (uint32_t)at - 1, &(struct unwind_rule){ .kind = RULE_ENTRY });
	rows_put_gap(scanner->writer, (uint32_t)at);
}

static void scan_gap(struct scanner *scanner, struct span gap)
{
	while (gap.start < gap.end && scanner->budget) {
		uint64_t size = MIN(MIN(gap.end - gap.start, PIECE_SIZE), scanner->budget);

		scanner->arch->trace(read_code(scanner, gap.start, size), (uint32_t)gap.start, scanner->writer);
		scanner->budget -= size;
		gap.start += size;
	}
	if (scanner->budget)
		mark_context_start(scanner, gap.end);
}

static bool may_be_padding(struct span gap)
{
	return gap.end - gap.start < MIN(gap.end & -gap.end, 64);
}

/* Spans come in order, so `row` only moves forward. */
static void scan_span(struct scanner *scanner, struct span code, size_t *row)
{
	const struct unwind_rows *rows = &scanner->writer->table->rows;
	bool large = code.end - code.start > LARGE_CODE;

	for (; *row < rows->len; ++*row) {
		uint64_t end = *row + 1 < rows->len ? rows->items[*row + 1].start : UINT64_MAX;
		struct span gap = { MAX(rows->items[*row].start, code.start), MIN(end, code.end) };

		if (!rows->items[*row].rule && gap.start < gap.end && !(large && may_be_padding(gap)))
			scan_gap(scanner, gap);
		if (end >= code.end)
			break;
	}
}

/* The loader's entry stub has no FDE, nor has musl's _start. */
static void write_entry(struct scanner *scanner)
{
	const struct unwind_rows *rows = &scanner->writer->table->rows;
	uint32_t start;

	if (!elf_file_code_offset(scanner->elf, scanner->elf->header.e_entry, 1, &start) ||
	    start > UINT32_MAX - MAX_ENTRY_SIZE || walk_find_row(rows->items, rows->len, start))
		return;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(scanner->elf, scanner->elf->header.e_entry, MAX_ENTRY_SIZE);
	uint32_t size = 0;

	/* It ends, at the latest, where described code begins. */
	while (size < code.size && !walk_find_row(rows->items, rows->len, start + size))
		size++;
	rows_put(scanner->writer, start, &(struct unwind_rule){ .kind = RULE_ENTRY });
	rows_put_gap(scanner->writer, start + scanner->arch->entry_size(cursor_over(code.data, size)));
	rows_end_layer(scanner->writer);
}

void gaps_write_rows(struct elf_file *elf, struct row_writer *writer)
{
	struct scanner scanner = { elf, arch_of(elf)->unwinding, writer, .budget = FILE_BUDGET };
	AUTO_VEC struct spans code = find_code(elf);
	uint64_t done = 0;
	size_t row = 0;

	write_entry(&scanner);
	vec_each (span, &code) {
		if (span->start >= done)
			scan_span(&scanner, *span, &row);
		done = MAX(done, span->end);
	}
	rows_end_layer(writer);
	elf_bytes_deinit(&scanner.window);
}
