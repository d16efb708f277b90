#include "unwind/cfi_rows.h"

#include "arch/arch.h"
#include "unwind/cfi_frame.h"

#include <dwarf.h>
#include <sys/param.h>

/* Compilers nest remembered states one deep. */
#define MAX_REMEMBERED 32
#define MAX_CHECKED_FDES 16384
#define MAX_MENDED_SIZE (512U << 10)
#define PROLOGUE_SIZE 48
#define OPERAND_BITS 0x3f

struct machine {
	const struct cfi *cfi;
	struct elf_file *elf;
	const struct cfi_reader *reader;
	const struct cfi_cie *cie;
	struct cursor program;
	struct cfi_frame frame;
	const struct cfi_frame *initial;
	struct cfi_frame remembered[MAX_REMEMBERED];
	size_t depth;
	struct unwind_rule first, last; /* of the FDE */
	bool has_frame, has_epilogue;
};

/* Unsigned, since hostile operands overflow. */
static int64_t scaled(const struct machine *machine, uint64_t factored)
{
	return (int64_t)(factored * (uint64_t)machine->cie->data_factor);
}

static unsigned column_of(const struct machine *machine, uint64_t reg)
{
	if (machine->reader->has_link_register && reg == machine->cie->return_column)
		return CFI_RETURN;
	return reg < ARRAY_LEN(machine->reader->columns) ? machine->reader->columns[reg] : CFI_IGNORED;
}

static void place(struct machine *machine, uint64_t reg, enum cfi_how how, int64_t value)
{
	machine->frame.places[column_of(machine, reg)] = (struct cfi_place){ how, value };
}

static void restore(struct machine *machine, uint64_t reg)
{
	unsigned column = column_of(machine, reg);

	machine->frame.places[column] = machine->initial->places[column];
}

static struct cursor read_block(struct cursor *program)
{
	return cursor_split(program, cursor_uleb(program));
}

/* The instructions whose first operand is a register to be restored. */
static void run_on_register(struct machine *machine, uint8_t opcode)
{
	struct cursor *program = &machine->program;
	uint64_t reg = cursor_uleb(program);

	switch (opcode) {
	case DW_CFA_offset_extended:
		place(machine, reg, CFI_AT_CFA, scaled(machine, cursor_uleb(program)));
		break;
	case DW_CFA_offset_extended_sf:
		place(machine, reg, CFI_AT_CFA, scaled(machine, (uint64_t)cursor_sleb(program)));
		break;
	case DW_CFA_GNU_negative_offset_extended:
		place(machine, reg, CFI_AT_CFA, scaled(machine, -cursor_uleb(program)));
		break;
	case DW_CFA_restore_extended:
		restore(machine, reg);
		break;
	case DW_CFA_undefined:
		place(machine, reg, CFI_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		place(machine, reg, CFI_SAME, 0);
		break;
	case DW_CFA_register:
		place(machine, reg, CFI_IN_REGISTER, (int64_t)cursor_uleb(program));
		break;
	case DW_CFA_expression:
		machine->frame.places[column_of(machine, reg)] = machine->reader->match_place(read_block(program));
		break;
	case DW_CFA_val_expression:
		read_block(program);
		place(machine, reg, CFI_OTHER, 0);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor_uleb(program);
		place(machine, reg, CFI_OTHER, 0);
		break;
	default:
		cursor_fail(program);
	}
}

static void run_on_frame(struct machine *machine, uint8_t opcode)
{
	struct cursor *program = &machine->program;
	struct cfi_frame *frame = &machine->frame;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* a step clears the signature of every return address */
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
		frame->cfa_expression = (struct unwind_rule){ 0 };
		frame->cfa_register = cursor_uleb(program);
		if (opcode == DW_CFA_def_cfa)
			frame->cfa_offset = (int64_t)cursor_uleb(program);
		else if (opcode == DW_CFA_def_cfa_sf)
			frame->cfa_offset = scaled(machine, (uint64_t)cursor_sleb(program));
		break;
	case DW_CFA_def_cfa_offset:
		frame->cfa_offset = (int64_t)cursor_uleb(program);
		break;
	case DW_CFA_def_cfa_offset_sf:
		frame->cfa_offset = scaled(machine, (uint64_t)cursor_sleb(program));
		break;
	case DW_CFA_def_cfa_expression:
		frame->cfa_expression = machine->reader->match_cfa(read_block(program));
		break;
	case DW_CFA_remember_state:
		if (machine->depth < MAX_REMEMBERED)
			machine->remembered[machine->depth++] = *frame;
		else
			cursor_fail(program);
		break;
	case DW_CFA_restore_state:
		machine->has_epilogue = true;
		if (machine->depth)
			*frame = machine->remembered[--machine->depth];
		else
			cursor_fail(program);
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(program);
		break;
	default:
		run_on_register(machine, opcode);
	}
}

static uint64_t distance_to_location(struct machine *machine, uint64_t at)
{
	uint64_t address =
		cfi_read_address(&machine->program, machine->cie->address_encoding, machine->cfi->bytes.address);
	uint32_t offset;

	if (elf_file_code_offset(machine->elf, address, 0, &offset) && offset >= at)
		return offset - at;
	cursor_fail(&machine->program);
	return 0;
}

/* Runs until the row at `at` is complete. Returns its size, which is unbounded for the last. */
static uint64_t run_row(struct machine *machine, uint64_t at)
{
	struct cursor *program = &machine->program;

	while (cursor_left(program)) {
		uint8_t opcode = cursor_u8(program), operand = opcode & OPERAND_BITS, high = opcode & ~OPERAND_BITS;

		if (high == DW_CFA_advance_loc)
			return operand * machine->cie->code_factor;
		if (high == DW_CFA_offset)
			place(machine, operand, CFI_AT_CFA, scaled(machine, cursor_uleb(program)));
		else if (high == DW_CFA_restore)
			restore(machine, operand);
		else if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
			return cursor_uint(program, 1U << (opcode - DW_CFA_advance_loc1)) * machine->cie->code_factor;
		else if (opcode == DW_CFA_set_loc)
			return distance_to_location(machine, at);
		else
			run_on_frame(machine, opcode);
	}
	return UINT64_MAX;
}

static void start(struct machine *machine, const struct cfi_cie *cie, const struct cfi_frame *initial,
		  struct cursor program)
{
	machine->cie = cie;
	machine->initial = initial;
	machine->frame = *initial;
	machine->program = program;
	machine->depth = 0;
	machine->has_frame = machine->has_epilogue = false;
}

struct initial_frame {
	struct cfi_frame frame;
	bool valid;
};

/* Each CIE runs once, or many FDEs with one long CIE would take quadratic time. */
static struct initial_frame run_cie(struct machine *machine, const struct cfi_cie *cie)
{
	static const struct cfi_frame empty = { .cfa_register = UINT64_MAX };

	start(machine, cie, &empty, cie->program);
	if (machine->reader->has_link_register)
		place(machine, cie->return_column, CFI_IN_REGISTER, (int64_t)cie->return_column);
	bool valid = run_row(machine, 0) == UINT64_MAX && !machine->program.failed &&
		     column_of(machine, cie->return_column) == CFI_RETURN;

	return (struct initial_frame){ machine->frame, valid };
}

static bool run_fde(struct machine *machine, const struct cfi_fde *fde, const struct initial_frame *initial,
		    struct row_writer *writer)
{
	const struct cfi *cfi = machine->cfi;
	struct cursor program = { cfi->bytes.data, (size_t)fde->program_at + fde->program_size, fde->program_at };
	struct unwind_rule *rule = &machine->last;

	if (!initial->valid)
		return false;
	start(machine, &cfi->cies.items[fde->cie], &initial->frame, program);
	for (uint32_t at = fde->start, end = fde->start + fde->size;;) {
		uint64_t size = run_row(machine, at);
		struct unwind_rule before = *rule;

		if (machine->program.failed)
			return false;
		machine->reader->make_rule(&machine->frame, machine->cie->is_signal, rule);
		rows_put(writer, at, rule);
		machine->has_frame |= rule->cfa_offset != 0;
		if (at == fde->start)
			machine->first = *rule;
		else if (rule->kind == RULE_SP && !rule->cfa_offset && memcmp(rule, &before, sizeof(before)) != 0)
			machine->has_epilogue = true;
		if (size >= end - at)
			return true;
		at += (uint32_t)size;
	}
}

/* Some assembly, in glibc too, has an FDE that says nothing, though the function pushes registers. Its instructions
 * tell more. A compiler's FDEs are right, and looking at all of a large file's would cost more than its table. */
static bool is_careless(const struct machine *machine, const struct cfi_fde *fde, struct elf_window *window)
{
	const struct cfi *cfi = machine->cfi;
	const uint8_t *program = cfi->bytes.data + fde->program_at;

	if (!arch_native.makes_frame || cfi->fdes.len > MAX_CHECKED_FDES || cfi->cies.items[fde->cie].is_signal ||
	    machine->frame.places[CFI_RETURN].how == CFI_UNDEFINED)
		return false;
	for (uint32_t i = 0; i < fde->program_size; i++)
		if (program[i] != DW_CFA_nop)
			return false;
	return arch_native.makes_frame(
		elf_window_read(window, machine->elf, fde->start, MIN(fde->size, PROLOGUE_SIZE)));
}

/* On arm64, LLVM before version 15 describes a frame only as it is during calls, and assembly may leave out
 * its frame, or that it starts a thread. A large file's FDEs without a frame are its compiler's leaves. */
static bool needs_mending(const struct machine *machine, const struct cfi_fde *fde)
{
	const struct unwind_rule *first = &machine->first, *last = &machine->last;

	if (machine->has_frame ? machine->has_epilogue : machine->cfi->fdes.len > MAX_CHECKED_FDES)
		return false;
	return machine->reader->mend && fde->size <= MAX_MENDED_SIZE && first->kind == RULE_SP && !first->cfa_offset &&
	       (last->kind == RULE_SP || last->kind == RULE_BP);
}

size_t cfi_write_rows(const struct cfi *cfi, struct elf_file *elf, struct row_writer *writer,
		      struct function_ranges *throwers)
{
	AUTO_VEC struct VEC(struct initial_frame) initial = { 0 };
	struct machine machine = { .cfi = cfi, .elf = elf, .reader = arch_native.cfi };
	struct elf_window window = { 0 };
	size_t damaged = 0;

	/* About what compilers' tables come to. Growing would touch several times the memory. */
	vec_reserve(&writer->layer, cfi->fdes.len * 12);
	vec_reserve(&initial, cfi->cies.len);
	vec_each (cie, &cfi->cies)
		vec_push(&initial, run_cie(&machine, cie));
	vec_each (fde, &cfi->fdes) {
		if (!run_fde(&machine, fde, &initial.items[fde->cie], writer)) {
			rows_put(writer, fde->start, &(struct unwind_rule){ .kind = RULE_DAMAGED });
			damaged++;
		} else if (is_careless(&machine, fde, &window)) {
			rows_put_gap(writer, fde->start);
		} else if (needs_mending(&machine, fde)) {
			machine.reader->mend(elf_window_read(&window, elf, fde->start, fde->size), fde->start,
					     &machine.last, writer);
		}
		if (machine.frame.places[CFI_EXCEPTION].how == CFI_AT_CFA)
			vec_push(throwers, { fde->start, fde->size });
		uint32_t end = fde->start + fde->size;

		/* A signal trampoline ends with its system call, during which pc is just past it. */
		rows_put_gap(writer, end + (cfi->cies.items[fde->cie].is_signal && end < UINT32_MAX));
	}
	elf_bytes_deinit(&window.bytes);
	rows_end_layer(writer);
	return damaged;
}
