#include "unwind/known.h"

#include "arch/arch.h"
#include "elf/bytes.h"
#include "elf/symbols.h"
#include "unwind/walk.h"

#include <sys/param.h>

/* Reading more names than this would delay a large file's table, so only those in its gaps are looked at. */
#define ALL_NAMES_MAX (2U << 20)
#define FUNCTION_SIZE_MAX 4096
#define FUNCTIONS_MAX 256
#define PREFIX_SIZE 4

static const struct {
	char name[40];
	enum known_role role;
} names[] = {
	{ "_st_thread_main", KNOWN_ROOT }, /* State Threads */
	{ "_mco_main", KNOWN_ROOT }, /* minicoro */
	{ "_ZL13CoRoutineFuncP13stCoRoutine_tPv", KNOWN_ROOT }, /* Tencent's libco */
	{ "aco_funcp_protector_asm", KNOWN_RETURNED_TO }, /* libaco */
	{ "libucontext_trampoline", KNOWN_RETURNED_TO },
	{ "__start_context", KNOWN_RETURNED_TO }, /* glibc and uClibc */
	{ "abort", KNOWN_SENTINEL }, /* libcoro */
	{ "swapcontext", KNOWN_SWITCH },
	{ "setcontext", KNOWN_SWITCH },
	{ "__libunwind_Registers_x86_64_jumpto", KNOWN_SWITCH }, /* LLVM's libunwind */
	{ "__libunwind_Registers_arm64_jumpto", KNOWN_SWITCH },
	{ "_Ux86_64_setcontext", KNOWN_SWITCH }, /* the other libunwind */
};

struct reading {
	struct known_functions *known;
	const struct function_ranges *gaps;
	struct section names;
	struct cursor all; /* of the names, if they are few enough */
};

/* Most names differ from all of these in their first bytes, which saves looking for their ends. */
static bool may_be_known(struct cursor all, size_t at)
{
	for (size_t i = 0; all.size - at >= PREFIX_SIZE && i < ARRAY_LEN(names); i++)
		if (memcmp(all.data + at, names[i].name, PREFIX_SIZE) == 0)
			return true;
	return false;
}

static bool visit(void *context, const struct elf_symbol *symbol)
{
	struct reading *reading = context;
	struct section *strings = &reading->names;
	uint32_t start;

	if ((symbol->type != STT_FUNC && (symbol->type != STT_NOTYPE || symbol->binding == STB_LOCAL)) ||
	    symbol->section == SHN_UNDEF || !elf_file_code_offset(strings->elf, symbol->address, symbol->size, &start))
		return true;
	bool is_in_gap = function_ranges_find(reading->gaps, start), reads_all = strings->size <= ALL_NAMES_MAX;

	if (reads_all && !reading->all.data)
		reading->all = section_read(strings, 0, strings->size);
	if (reading->all.failed)
		return false;
	bool is_of_note = symbol->name < reading->all.size && may_be_known(reading->all, symbol->name);
	const char *name = is_in_gap || is_of_note ? section_string(strings, symbol->name) : NULL;

	/* A cold part is entered by a jump, with its function's frame. */
	if (name && is_in_gap && !strstr(name, ".cold"))
		vec_push(&reading->known->starts, start);
	for (size_t i = 0; name && i < ARRAY_LEN(names) && reading->known->named.len < FUNCTIONS_MAX; i++)
		if (strcmp(name, names[i].name) == 0)
			vec_push(&reading->known->named, { { start, (uint32_t)symbol->size }, names[i].role });
	return true;
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void known_read(struct known_functions *known, struct elf_file *elf, const struct function_ranges *gaps)
{
	struct reading reading = { known, gaps };

	elf_symbols_each(elf, elf_file_section_of_type(elf, SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM, &reading.names,
			 visit, &reading);
	section_deinit(&reading.names);
	vec_sort(&known->starts, compare_offsets);
}

void known_deinit(struct known_functions *known)
{
	vec_free(&known->starts);
	vec_free(&known->named);
}

static int compare_functions(const void *a, const void *b)
{
	return COMPARE(((const struct known_function *)a)->range.start,
		       ((const struct known_function *)b)->range.start);
}

static void write_function(const struct known_function *function, struct elf_file *elf, struct row_writer *writer)
{
	uint32_t start = function->range.start, size = function->range.size;

	if (function->role == KNOWN_ROOT) {
		rows_put(writer, start, &(struct unwind_rule){ .kind = RULE_ENTRY });
		rows_put_gap(writer, start + size);
	} else if (function->role == KNOWN_RETURNED_TO && start) {
		rows_put(writer, start - 1,
			 &(struct unwind_rule){ .kind = RULE_ENTRY, .cfa_offset = sizeof(uint64_t) });
		rows_put_gap(writer, start);
	} else if (function->role == KNOWN_SENTINEL && start) {
		const struct unwind_table *table = writer->table;
		struct unwind_rule rule =
			table->rules.items[walk_find_row(table->rows.items, table->rows.len, start - 1)];

		if (rule.kind != RULE_SP && rule.kind != RULE_BP)
			return;
		rule.kind = RULE_SENTINEL;
		rows_put(writer, start - 1, &rule);
		rows_put_gap(writer, start);
	} else {
		AUTO_BYTES struct elf_bytes code = elf_bytes_at_offset(elf, start, MIN(size, FUNCTION_SIZE_MAX));

		arch_native.mark_rewriting(elf_bytes_cursor(&code), start, function->role == KNOWN_THROWER, writer);
	}
}

void known_write_rows(struct known_functions *known, struct elf_file *elf, const struct function_ranges *throwers,
		      struct row_writer *writer)
{
	for (size_t i = 0; i < MIN(throwers->len, FUNCTIONS_MAX); i++)
		vec_push(&known->named, { throwers->items[i], KNOWN_THROWER });
	vec_sort(&known->named, compare_functions);
	vec_each (function, &known->named)
		write_function(function, elf, writer);
	rows_end_overlay(writer);
}
