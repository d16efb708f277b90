#include "symbols/dwarf/lines.h"

#include "symbols/dwarf/files.h"
#include "symbols/span.h"

#include <dwarf.h>

/* Sequences are kept apart, because those of discarded code overlap real ones. */
struct dw_lines {
	struct VEC(struct dw_line) rows;
	struct span_vec sequences; /* the value is the index of the first row, shifted by 32, and the number of rows */
};

struct machine {
	const struct dw_image *image;
	const struct dw_line_program *program;
	struct dw_lines *lines;
	struct dw_line row;
	size_t first; /* the row that starts this sequence */
};

static void begin_sequence(struct machine *machine)
{
	machine->row = (struct dw_line){ .file = 1, .line = 1 };
	machine->first = machine->lines->rows.len;
}

/* Of several rows for one address, the last describes the instruction. The first of a sequence tells whose it is. */
static void add_row(struct machine *machine)
{
	struct dw_lines *lines = machine->lines;

	if (lines->rows.len > machine->first + 1 && vec_last(&lines->rows).address == machine->row.address)
		lines->rows.len--;
	vec_push(&lines->rows, machine->row);
}

static void end_sequence(struct machine *machine)
{
	struct dw_lines *lines = machine->lines;
	size_t count = lines->rows.len - machine->first;
	uint64_t start = count ? lines->rows.items[machine->first].address : 0;

	if (count && dw_image_has_code(machine->image, start, machine->row.address))
		vec_push(&lines->sequences, { start, machine->row.address - start, machine->first << 32 | count });
	else
		lines->rows.len = machine->first;
	begin_sequence(machine);
}

static void run_extended(struct machine *machine, struct cursor *cursor)
{
	struct cursor operands = cursor_split(cursor, cursor_uleb(cursor));
	uint8_t opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (opcode == DW_LNE_set_address)
		machine->row.address = cursor_uint(&operands, cursor_left(&operands) < 8 ? cursor_left(&operands) : 8);
}

static void advance(struct machine *machine, uint64_t instructions)
{
	machine->row.address += instructions * machine->program->instruction_size;
}

static void run_standard(struct machine *machine, struct cursor *cursor, uint8_t opcode)
{
	const struct dw_line_program *program = machine->program;

	switch (opcode) {
	case 0:
		run_extended(machine, cursor);
		break;
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, cursor_uleb(cursor));
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)cursor_sleb(cursor);
		break;
	case DW_LNS_set_file:
		machine->row.file = (uint32_t)cursor_uleb(cursor);
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (UINT8_MAX - program->opcode_base) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.address += cursor_u16(cursor);
		break;
	default:
		for (int i = 0; i < program->operand_counts[opcode]; i++)
			cursor_uleb(cursor);
	}
}

static void run(struct machine *machine, struct cursor *cursor)
{
	const struct dw_line_program *program = machine->program;

	begin_sequence(machine);
	while (cursor_left(cursor)) {
		uint8_t opcode = cursor_u8(cursor);

		if (opcode < program->opcode_base) {
			run_standard(machine, cursor, opcode);
			continue;
		}
		int special = opcode - program->opcode_base;
		advance(machine, (uint64_t)(special / program->line_range));
		machine->row.line += (uint32_t)(program->line_base + special % program->line_range);
		add_row(machine);
	}
}

static struct dw_lines *decode(struct dw_unit *unit)
{
	struct dw_image *image = unit->format.image;
	struct dw_lines *lines = mem_alloc(sizeof(*lines));
	struct machine machine = { image, dw_files_program(unit), lines };
	uint64_t size = machine.program->end - machine.program->start;

	if (!size || !dw_image_spend(image, size))
		return lines;
	struct cursor cursor = section_read(&image->sections[DW_LINE], machine.program->start, size);
	run(&machine, &cursor);
	if (cursor.failed || lines->rows.len > UINT32_MAX)
		dw_image_fault(image);
	spans_sort(&lines->sequences);
	image->decoded_bytes += sizeof(struct dw_line) * lines->rows.capacity + spans_memory(&lines->sequences);
	return lines;
}

/* Functions that were folded into one keep a sequence each, which opens at or soon after the function's declaration. */
static const struct span *sequence_of(const struct dw_lines *lines, const struct span *first, uint32_t declared_line)
{
	const struct span *best = first;
	size_t count = spans_count_equal(&lines->sequences, first);

	for (const struct span *other = first; other < first + count; other++) {
		if (lines->rows.items[other->value >> 32].line - declared_line <
		    lines->rows.items[best->value >> 32].line - declared_line)
			best = other;
	}
	return best;
}

const struct dw_line *dw_lines_find(struct dw_unit *unit, uint64_t address, uint32_t declared_line)
{
	if (!unit->lines)
		unit->lines = decode(unit);
	const struct span *sequence = spans_find(&unit->lines->sequences, address);
	if (!sequence)
		return NULL;
	sequence = sequence_of(unit->lines, sequence, declared_line);
	const struct dw_line *rows = unit->lines->rows.items + (sequence->value >> 32);
	for (size_t count = (uint32_t)sequence->value; count > 1; count -= count / 2)
		if (rows[count / 2].address <= address)
			rows += count / 2;
	return rows;
}

void dw_lines_destroy(struct dw_lines *lines)
{
	if (!lines)
		return;
	vec_free(&lines->rows);
	vec_free(&lines->sequences);
	free(lines);
}
