#include "unwind/gaps.h"

#include "arch/arch.h"
#include "unwind/known.h"
#include "unwind/walk.h"

#include <sys/param.h>

/* These bound memory and time. A file whose gaps exceed the budget is traced only where samples fall. */
#define PIECE_SIZE (512U << 10)
#define FILE_BUDGET (8U << 20)
#define LARGE_GAP (64U << 10) /* it may be data or generated code, which is traced faster in pieces of this size */
#define MAX_ENTRY_SIZE 256
#define FIRST_INSTRUCTION_SIZE 4
#define CONTEXT_START_SIZE 16
#define MAX_STUBS_SIZE 240
/* Nearly every function is followed by padding, and reading it all would cost as much as the table. So a gap that is
 * shorter than the alignment at its end is left untraced. Only in small code are the longer of those looked at. */
#define LARGE_CODE (4U << 20)
#define SHORT_PADDING 16
#define LONG_PADDING 64

struct span {
	uint64_t start, end; /* in the file */
};

struct spans VEC(struct span);

struct scanner {
	struct elf_file *elf;
	struct row_writer *writer;
	struct elf_window window;
	const struct function_ranges *gaps;
	struct known_functions known;
	struct bare_code batch;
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

/* A long gap is cut between functions, where symbols tell of any. `next` only moves forward. */
static uint32_t piece_size(const struct u32_vec *starts, size_t *next, struct function_range gap, uint32_t most)
{
	uint32_t size = most;

	if (gap.size <= most)
		return gap.size;
	for (; *next < starts->len && starts->items[*next] <= gap.start + most; ++*next)
		if (starts->items[*next] > gap.start)
			size = starts->items[*next] - gap.start;
	return size;
}

static void trace_batch(struct scanner *scanner)
{
	arch_native.trace(&scanner->batch, scanner->writer);
	scanner->batch.runs.len = scanner->batch.bytes.len = 0;
}

/* Generated code is known by any piece of its gap, and stays so to the end of that. */
static void add_piece(struct scanner *scanner, const struct function_range *gap, struct function_range piece)
{
	struct bare_code *batch = &scanner->batch;
	struct cursor code = elf_window_read(&scanner->window, scanner->elf, piece.start, piece.size);

	if (code.failed || (piece.size >= LARGE_GAP && arch_native.is_data(code)))
		return;
	bool is_later = piece.start > gap->start;
	bool is_generated =
		(is_later && batch->is_generated) || (gap->size >= LARGE_GAP && arch_native.is_generated(code));

	if (is_later || is_generated != batch->is_generated || batch->bytes.len + piece.size > PIECE_SIZE)
		trace_batch(scanner);
	batch->is_generated = is_generated;
	vec_push(&batch->runs, piece);
	vec_append(&batch->bytes, code.data, code.size);
}

static void scan_gaps(struct scanner *scanner)
{
	uint64_t total = 0;
	size_t next = 0;

	vec_each (gap, scanner->gaps)
		total += gap->size;
	if (total > FILE_BUDGET)
		return;
	vec_each (gap, scanner->gaps) {
		struct function_range left = *gap;

		while (left.size) {
			bool is_generated = left.start > gap->start && scanner->batch.is_generated;
			uint32_t size =
				piece_size(&scanner->known.starts, &next, left, is_generated ? LARGE_GAP : PIECE_SIZE);

			add_piece(scanner, gap, (struct function_range){ left.start, size });
			left = (struct function_range){ left.start + size, left.size - size };
		}
	}
}

/* A coroutine's first frame returns to a function's first byte, and so to the gap before it. Only a C library has such
 * a function, and it has a longjmp too. */
static void find_context_starts(struct scanner *scanner)
{
	const struct unwind_table *table = scanner->writer->table;
	bool has_longjmp = false;

	vec_each (rule, &table->rules)
		has_longjmp |= rule->kind == RULE_REWRITING;
	for (size_t i = 1; has_longjmp && i < table->rows.len; i++) {
		uint32_t start = table->rows.items[i].start;

		if (!table->rows.items[i - 1].rule &&
		    arch_native.starts_context(
			    elf_window_read(&scanner->window, scanner->elf, start, CONTEXT_START_SIZE)))
			vec_push(&scanner->known.named, { { start }, KNOWN_RETURNED_TO });
	}
}

/* Spans come in order, so `row` only moves forward. */
static void find_in_span(const struct unwind_rows *rows, struct span code, size_t *row, struct function_ranges *gaps)
{
	uint64_t padding = code.end - code.start > LARGE_CODE ? LONG_PADDING : SHORT_PADDING;

	for (; *row < rows->len; ++*row) {
		uint64_t end = *row + 1 < rows->len ? rows->items[*row + 1].start : UINT64_MAX;
		struct span gap = { MAX(rows->items[*row].start, code.start), MIN(end, code.end) };

		if (!rows->items[*row].rule && gap.start < gap.end &&
		    gap.end - gap.start >= MIN(gap.end & -gap.end, padding))
			vec_push(gaps, { (uint32_t)gap.start, (uint32_t)(gap.end - gap.start) });
		if (end >= code.end)
			break;
	}
}

static bool is_entry(const struct unwind_table *table, uint32_t offset)
{
	return table->rules.items[walk_find_row(table->rows.items, table->rows.len, offset)].kind == RULE_ENTRY;
}

/* The loader's entry stub has no FDE, nor has musl's _start. Red Hat's says what it is only after one instruction. */
static void find_entry(struct scanner *scanner)
{
	const struct unwind_table *table = scanner->writer->table;
	struct elf_file *elf = scanner->elf;
	uint32_t start, size = 0, callee = 0;

	if (!elf_file_code_offset(elf, elf->header.e_entry, 1, &start) || start > UINT32_MAX - MAX_ENTRY_SIZE ||
	    is_entry(table, start))
		return;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, elf->header.e_entry, MAX_ENTRY_SIZE);

	/* It ends, at the latest, where described code begins. */
	while (size < code.size && !walk_find_row(table->rows.items, table->rows.len, start + size))
		size++;
	if (size)
		size = arch_native.entry_size(cursor_over(code.data, size), &callee);
	else if (is_entry(table, start + FIRST_INSTRUCTION_SIZE))
		size = FIRST_INSTRUCTION_SIZE;
	vec_push(&scanner->known.named, { { start, size }, KNOWN_ROOT });
	if (size && callee)
		vec_push(&scanner->known.starts, start + callee);
}

struct function_ranges gaps_find(struct elf_file *elf, const struct unwind_rows *rows)
{
	AUTO_VEC struct spans code = find_code(elf);
	struct function_ranges gaps = { 0 };
	uint64_t done = 0;
	size_t row = 0;

	vec_each (span, &code) {
		if (span->start >= done)
			find_in_span(rows, *span, &row, &gaps);
		done = MAX(done, span->end);
	}
	return gaps;
}

bool gaps_hold_functions(const struct function_ranges *gaps)
{
	vec_each (gap, gaps)
		if (gap->size > MAX_STUBS_SIZE)
			return true;
	return false;
}

void gaps_write_rows(struct elf_file *elf, const struct function_ranges *gaps, const struct function_ranges *throwers,
		     struct row_writer *writer)
{
	struct scanner scanner = { elf, writer, .gaps = gaps };

	find_context_starts(&scanner);
	find_entry(&scanner);
	known_read(&scanner.known, elf, gaps);
	scanner.batch.functions = &scanner.known.starts;
	scan_gaps(&scanner);
	trace_batch(&scanner);
	rows_end_layer(writer);
	known_write_rows(&scanner.known, elf, throwers, writer);
	known_deinit(&scanner.known);
	vec_free(&scanner.batch.runs);
	vec_free(&scanner.batch.bytes);
	elf_bytes_deinit(&scanner.window.bytes);
}
