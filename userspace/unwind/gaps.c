#include "unwind/gaps.h"

#include "arch/arch.h"
#include "unwind/known.h"
#include "unwind/walk.h"

#include <sys/param.h>

/* These bound memory and time. What lies past them is left without rows. */
#define PIECE_SIZE (512U << 10)
#define FILE_BUDGET (16U << 20)
#define MIN_GENERATED_SIZE (64U << 10)
#define MAX_ENTRY_SIZE 256
#define CONTEXT_START_SIZE 16
#define MAX_STUBS_SIZE 240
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
	struct elf_window window;
	struct function_ranges gaps;
	struct known_functions known;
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

/* A return address belongs to the byte before it, so the padding before such a function is the entry point. */
static void mark_context_start(struct scanner *scanner, uint64_t at)
{
	if (!scanner->arch->starts_context(elf_window_read(&scanner->window, scanner->elf, at, CONTEXT_START_SIZE)))
		return;
	rows_put(scanner->writer, (uint32_t)at - 1, &(struct unwind_rule){ .kind = RULE_ENTRY });
	rows_put_gap(scanner->writer, (uint32_t)at);
}

/* A long gap is cut between functions, where symbols tell of any. `next` only moves forward. */
static uint32_t piece_size(const struct u32_vec *starts, size_t *next, struct function_range gap)
{
	uint32_t size = PIECE_SIZE;

	if (gap.size <= PIECE_SIZE)
		return gap.size;
	for (; *next < starts->len && starts->items[*next] <= gap.start + PIECE_SIZE; ++*next)
		if (starts->items[*next] > gap.start)
			size = starts->items[*next] - gap.start;
	return size;
}

static void scan_gaps(struct scanner *scanner)
{
	const struct u32_vec *starts = &scanner->known.starts;
	uint64_t scanned = 0;
	size_t next = 0;

	vec_each (gap, &scanner->gaps) {
		struct bare_code code = { .functions = starts };

		for (struct function_range left = *gap; left.size;) {
			uint32_t size = piece_size(starts, &next, left);

			if ((scanned += size) > FILE_BUDGET)
				return;
			code.start = left.start;
			code.bytes = elf_window_read(&scanner->window, scanner->elf, left.start, size);
			code.is_generated |= gap->size >= MIN_GENERATED_SIZE && code.bytes.size &&
					     scanner->arch->is_generated(code.bytes);
			scanner->arch->trace(&code, scanner->writer);
			left = (struct function_range){ left.start + size, left.size - size };
		}
		mark_context_start(scanner, gap->start + gap->size);
	}
}

static bool may_be_padding(struct span gap)
{
	return gap.end - gap.start < MIN(gap.end & -gap.end, 64);
}

/* Spans come in order, so `row` only moves forward. */
static void find_gaps_in(struct scanner *scanner, struct span code, size_t *row)
{
	const struct unwind_rows *rows = &scanner->writer->table->rows;
	bool large = code.end - code.start > LARGE_CODE;

	for (; *row < rows->len; ++*row) {
		uint64_t end = *row + 1 < rows->len ? rows->items[*row + 1].start : UINT64_MAX;
		struct span gap = { MAX(rows->items[*row].start, code.start), MIN(end, code.end) };

		if (!rows->items[*row].rule && gap.start < gap.end && !(large && may_be_padding(gap)))
			vec_push(&scanner->gaps, { (uint32_t)gap.start, (uint32_t)(gap.end - gap.start) });
		if (end >= code.end)
			break;
	}
}

/* The loader's entry stub has no FDE, nor has musl's _start. */
static void find_gaps(struct scanner *scanner)
{
	AUTO_VEC struct spans code = find_code(scanner->elf);
	uint64_t done = 0;
	size_t row = 0;

	vec_each (span, &code) {
		if (span->start >= done)
			find_gaps_in(scanner, *span, &row);
		done = MAX(done, span->end);
	}
}

bool gaps_hold_functions(struct elf_file *elf, struct row_writer *writer)
{
	struct scanner scanner = { .elf = elf, .writer = writer };
	bool has_more = false;

	find_gaps(&scanner);
	vec_each (gap, &scanner.gaps)
		has_more |= gap->size > MAX_STUBS_SIZE;
	vec_free(&scanner.gaps);
	return has_more;
}

static void write_entry(struct scanner *scanner)
{
	const struct unwind_rows *rows = &scanner->writer->table->rows;
	uint32_t start;

	if (!elf_file_code_offset(scanner->elf, scanner->elf->header.e_entry, 1, &start) ||
	    start > UINT32_MAX - MAX_ENTRY_SIZE || walk_find_row(rows->items, rows->len, start))
		return;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(scanner->elf, scanner->elf->header.e_entry, MAX_ENTRY_SIZE);
	uint32_t size = 0, callee = 0;

	/* It ends, at the latest, where described code begins. */
	while (size < code.size && !walk_find_row(rows->items, rows->len, start + size))
		size++;
	size = scanner->arch->entry_size(cursor_over(code.data, size), &callee);
	rows_put(scanner->writer, start, &(struct unwind_rule){ .kind = RULE_ENTRY });
	rows_put_gap(scanner->writer, start + size);
	if (size && callee)
		vec_push(&scanner->known.starts, start + callee);
	rows_end_layer(scanner->writer);
}

void gaps_write_rows(struct elf_file *elf, const struct function_ranges *throwers, struct row_writer *writer)
{
	struct scanner scanner = { elf, arch_of(elf)->unwinding, writer };

	write_entry(&scanner);
	find_gaps(&scanner);
	known_read(&scanner.known, elf, &scanner.gaps);
	scan_gaps(&scanner);
	rows_end_layer(writer);
	known_write_rows(&scanner.known, elf, throwers, writer);
	known_deinit(&scanner.known);
	vec_free(&scanner.gaps);
	elf_bytes_deinit(&scanner.window.bytes);
}
