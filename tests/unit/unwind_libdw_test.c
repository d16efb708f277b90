/* The rows of x86-64's own libraries and compiler against libdw. */
#include "arch/x86_64/native/flow.h"

enum { DWARF_BX = 3, DWARF_BP = 6, DWARF_SP = 7, DWARF_R12 = 12, DWARF_PC = 16 };

#include "tests/unit/libdw_rows.h"

static struct unwind_state state_at(uint64_t pc)
{
	struct unwind_registers from = { .ip = pc };
	__u64 *const by_number[] = { &from.ax,	&from.dx,  &from.cx,  &from.bx, &from.si,  &from.di,
				     &from.bp,	&from.sp,  &from.r8,  &from.r9, &from.r10, &from.r11,
				     &from.r12, &from.r13, &from.r14, &from.r15 };
	struct unwind_state state;

	for (unsigned i = 0; i < ARRAY_LEN(by_number); i++)
		*by_number[i] = register_value(i, pc);
	unwind_begin(&state, &from);
	return state;
}

struct tally {
	size_t rows, declined, rewriting, careless;
};

static void check_address(Dwarf_Frame *frame, const struct unwind_rule *rule, uint64_t pc, struct tally *tally)
{
	struct unwind_state state = state_at(pc);
	enum walk_end end = unwind_step(&state, rule, NULL);
	uint64_t caller = callers_register(frame, DWARF_PC, pc);

	/* The compiler's rows for these go on describing a stack that is no longer there. */
	if (end == WALK_REWRITING) {
		tally->rewriting++;
		return;
	}
	if (end == WALK_UNSUPPORTED_RULE) {
		tally->declined++;
		return;
	}
	if (rule->kind == RULE_NONE || end != (caller ? WALK_ON : WALK_WHOLE))
		fail_msg("at %#lx: %s", pc, walk_end_text(end));
	if (!caller)
		return;
	if (state.pc != caller || state.sp != callers_register(frame, DWARF_SP, pc) ||
	    (state.known & UNWIND_BIT(UNWIND_BP) && state.bp != callers_register(frame, DWARF_BP, pc)) ||
	    (state.known & UNWIND_BIT(UNWIND_BX) && state.bx != callers_register(frame, DWARF_BX, pc)))
		fail_msg("at %#lx: the caller's registers differ", pc);
	for (int i = 0; i < UNWIND_LAZY_REGISTERS; i++) {
		__u64 value;

		if (unwind_value(&state, UNWIND_R12 + i, NULL, &value) &&
		    value != callers_register(frame, DWARF_R12 + i, pc))
			fail_msg("at %#lx: the caller's r%d differs", pc, 12 + i);
	}
	tally->declined += !(state.known & UNWIND_BIT(UNWIND_BP)) || !(state.known & UNWIND_BIT(UNWIND_BX));
}

/* A row that says "nothing is pushed", for code where our rows say that something is. Few files have any. */
static bool is_careless(Dwarf_Frame *frame, const struct unwind_table *table, uint64_t start, uint64_t end,
			struct tally *tally)
{
	bool pushes = false;

	if (callers_register(frame, DWARF_SP, 0) != STACK + 8 || rule_at(table, start)->kind != RULE_SP)
		return false;
	for (uint64_t at = start + 1; at < end && at < start + 64; at++)
		pushes |= rule_at(table, at)->kind == RULE_SP && rule_at(table, at)->cfa_offset > 8;
	tally->careless += pushes;
	return pushes;
}

/* Checks both ends of each of libdw's rows, and the start of each of ours. */
static void check_segment(Dwarf_CFI *cfi, const struct unwind_table *table, const struct elf_load *code,
			  struct tally *tally)
{
	uint64_t bias = code->address - code->offset;
	const struct unwind_row *row = table->rows.items, *rows_end = row + table->rows.len;

	for (Dwarf_Addr at = code->address, end; at < code->address + code->size; at = end) {
		AUTO_FREE Dwarf_Frame *frame = NULL;

		end = at + 1;
		if (dwarf_cfi_addrframe(cfi, at, &frame) < 0)
			continue;
		dwarf_frame_info(frame, NULL, &end, NULL);
		if (is_careless(frame, table, at - bias, end - bias, tally))
			continue;
		check_address(frame, rule_at(table, at - bias), at, tally);
		check_address(frame, rule_at(table, end - 1 - bias), end - 1, tally);
		for (; row < rows_end && row->start + bias < end; row++)
			if (row->start + bias > at)
				check_address(frame, &table->rules.items[row->rule], row->start + bias, tally);
		tally->rows++;
	}
}

static int open_compilers_file(const char *question)
{
	AUTO_FREE char *command = mem_printf("g++ %s", question);
	FILE *answer = popen(command, "r"); /* NOLINT(cert-env33-c) */
	char path[4096] = "";

	assert_non_null(fgets(path, sizeof(path), answer));
	pclose(answer);
	path[strcspn(path, "\n")] = 0;
	return open(path, O_RDONLY | O_CLOEXEC);
}

static void check_file(const char *question, size_t fewest_rows, size_t most_careless)
{
	AUTO_CLOSE int fd = open_compilers_file(question);
	AUTO(elf_file) elf = elf_file_borrow(fd);
	struct unwind_table table;
	struct tally tally = { 0 };

	assert_non_null(elf);
	assert_null(unwind_table_build(elf, NULL, NULL, &table));
	elf_version(EV_CURRENT);
	Elf *theirs = elf_begin(fd, ELF_C_READ, NULL);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(theirs);

	vec_each (segment, &elf->loads)
		if (segment->executable)
			check_segment(cfi, &table, segment, &tally);
	assert_in_range(tally.rows, fewest_rows, SIZE_MAX);
	assert_in_range(tally.rewriting, 0, 100);
	assert_in_range(tally.careless, 0, most_careless);
	assert_int_equal(tally.declined, 0);
	dwarf_cfi_end(cfi);
	elf_end(theirs);
	unwind_table_deinit(&table);
}

/* The FDEs of __mpn_addmul_1 and __mpn_submul_1 leave out their pushes. */
static void every_row_of_libc_agrees_with_libdw(void **state)
{
	check_file("-print-file-name=libc.so.6", 20000, 4);
}

static void every_row_of_libstdcxx_agrees_with_libdw(void **state)
{
	check_file("-print-file-name=libstdc++.so.6", 20000, 0);
}

static void every_row_of_cc1plus_agrees_with_libdw(void **state)
{
	check_file("-print-prog-name=cc1plus", 200000, 0);
}

static bool same_frame(const struct unwind_rule *a, const struct unwind_rule *b)
{
	return a->cfa_register != b->cfa_register || a->cfa_offset == b->cfa_offset;
}

static void rules_derived_from_instructions_agree_with_the_compilers(void **state)
{
	AUTO_CLOSE int fd = open_compilers_file("-print-file-name=libc.so.6");
	AUTO(elf_file) elf = elf_file_borrow(fd);
	struct unwind_table written, derived;
	struct row_writer writer;
	size_t all = 0, known = 0, wrong = 0;
	uint32_t start;

	assert_non_null(elf);
	assert_null(unwind_table_build(elf, NULL, NULL, &written));
	AUTO_BYTES struct elf_bytes text = elf_bytes_of_section(elf, elf_file_section(elf, ".text"));

	assert_true(elf_file_code_offset(elf, text.address, text.size, &start));
	rows_init(&writer, &derived);
	struct bare_code bare = { { &(struct function_range){ start, text.size }, 1 },
				  { (char *)text.data, text.size },
				  &(struct u32_vec){ 0 } };

	x86_flow_write_rows(&bare, &writer);
	rows_end_layer(&writer);
	for (struct cursor code = elf_bytes_cursor(&text); cursor_left(&code);) {
		const struct unwind_rule *truth = rule_at(&written, start + code.at),
					 *ours = rule_at(&derived, start + code.at);

		if (x86_decode(&code).effect == X86_PADDING || truth->kind == RULE_NONE || truth->kind == RULE_UNTRACED)
			continue;
		all++;
		known += ours->kind != RULE_NONE;
		wrong += ours->kind != RULE_NONE && !same_frame(truth, ours);
	}
	assert_in_range(known, all * 99 / 100, all);
	assert_in_range(wrong, 0, all / 10000);
	rows_deinit(&writer);
	unwind_table_deinit(&written);
	unwind_table_deinit(&derived);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_of_libc_agrees_with_libdw),
		cmocka_unit_test(every_row_of_libstdcxx_agrees_with_libdw),
		cmocka_unit_test(every_row_of_cc1plus_agrees_with_libdw),
		cmocka_unit_test(rules_derived_from_instructions_agree_with_the_compilers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
