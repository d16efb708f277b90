/* The rows of Debian's arm64 libraries against libdw, and the rules from instructions against the compiler's. */
#include "arch/arm64/native/flow.h"
#include "unwind/rows.h"

enum { DWARF_SP = UNWIND_SP, DWARF_PC = UNWIND_PC };

#include "tests/unit/libdw_rows.h"

#define LIBC "/lib/aarch64-linux-gnu/libc.so.6"
#define LIBSTDCXX "/usr/lib/aarch64-linux-gnu/libstdc++.so.6"

struct tally {
	size_t rows, special;
};

static enum walk_end step_from(uint64_t pc, const struct unwind_rule *rule, struct unwind_state *state)
{
	struct unwind_registers from = { .sp = register_value(DWARF_SP, pc), .pc = pc };

	for (unsigned i = 0; i < ARRAY_LEN(from.x); i++)
		from.x[i] = register_value(i, pc);
	unwind_begin(state, &from, 1ULL << 48);
	return unwind_step(state, rule, NULL);
}

static bool has_no_caller(Dwarf_Frame *frame, int column)
{
	Dwarf_Op memory[3], *ops;
	size_t count;

	return dwarf_frame_register(frame, column, memory, &ops, &count) == 0 && !count && ops && column == UNWIND_LR;
}

/* Where the table says nothing of an epilogue, our rows come from the instructions, and may count from x29 instead. */
static bool is_same_by_record(Dwarf_Frame *frame, const struct unwind_rule *rule, uint64_t pc)
{
	uint64_t slot = callers_register(frame, DWARF_SP, pc) + (uint64_t)rule->return_offset;

	return rule->kind == RULE_BP && callers_register(frame, UNWIND_LR, pc) == word_at(slot) &&
	       callers_register(frame, UNWIND_BP, pc) == word_at(slot + (uint64_t)rule->bp_offset);
}

static void check_address(Dwarf_Frame *frame, const struct unwind_rule *rule, uint64_t pc, struct tally *tally)
{
	struct unwind_state state;
	enum walk_end end = step_from(pc, rule, &state);
	int column = dwarf_frame_info(frame, NULL, NULL, NULL);

	if (rule->kind == RULE_REWRITING || rule->kind == RULE_CLONE ||
	    (rule->kind == RULE_ENTRY && rule->cfa_offset)) {
		tally->special++;
		return;
	}
	if (rule->kind == RULE_NONE || end != (has_no_caller(frame, column) ? WALK_WHOLE : WALK_ON))
		fail_msg("at %#lx: %s", pc, walk_end_text(end));
	if (end == WALK_WHOLE || is_same_by_record(frame, rule, pc))
		return;
	if (state.pc != callers_register(frame, column, pc) || state.sp != callers_register(frame, DWARF_SP, pc) ||
	    !unwind_knows(&state, UNWIND_BP) || state.bp != callers_register(frame, UNWIND_BP, pc))
		fail_msg("at %#lx: the caller's registers differ", pc);
}

/* Every instruction that libdw has a row for. */
static void check_file(const char *path, size_t fewest_rows)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(elf_file) elf = elf_file_borrow(fd);
	struct unwind_table table;
	struct tally tally = { 0 };

	assert_non_null(elf);
	assert_null(unwind_table_build(elf, NULL, NULL, &table));
	elf_version(EV_CURRENT);
	Elf *theirs = elf_begin(fd, ELF_C_READ, NULL);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(theirs);
	const Elf64_Shdr *text = &elf_file_section(elf, ".text")->header;

	for (Dwarf_Addr at = text->sh_addr, end; at < text->sh_addr + text->sh_size; at = end) {
		AUTO_FREE Dwarf_Frame *frame = NULL;

		end = at + ARM64_SIZE;
		if (dwarf_cfi_addrframe(cfi, at, &frame) < 0)
			continue;
		for (dwarf_frame_info(frame, NULL, &end, NULL); at < end; at += ARM64_SIZE)
			check_address(frame, rule_at(&table, at - text->sh_addr + text->sh_offset), at, &tally);
		tally.rows++;
	}
	print_message("# %s: %zu rows, %zu special instructions\n", path, tally.rows, tally.special);
	assert_in_range(tally.rows, fewest_rows, SIZE_MAX);
	assert_in_range(tally.special, 0, 150);
	dwarf_cfi_end(cfi);
	elf_end(theirs);
	unwind_table_deinit(&table);
}

static void every_row_of_libc_agrees_with_libdw(void **state)
{
	check_file(LIBC, 15000);
}

static void every_row_of_libstdcxx_agrees_with_libdw(void **state)
{
	check_file(LIBSTDCXX, 15000);
}

/* Both may hold at once, since a compiler notes a store or a load some instructions late. */
static bool same_frame(const struct unwind_rule *a, const struct unwind_rule *b)
{
	if (a->cfa_register != b->cfa_register)
		return a->return_offset == b->return_offset || !a->return_offset;
	return a->cfa_offset == b->cfa_offset &&
	       (a->return_offset == b->return_offset || !a->return_offset || !b->return_offset);
}

static void check_derived(const char *path, size_t least_percent)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(elf_file) elf = elf_file_borrow(fd);
	struct unwind_table written, derived;
	struct row_writer writer;
	size_t all = 0, known = 0, wrong = 0;
	uint32_t start;

	assert_null(unwind_table_build(elf, NULL, NULL, &written));
	AUTO_BYTES struct elf_bytes text = elf_bytes_of_section(elf, elf_file_section(elf, ".text"));

	assert_true(elf_file_code_offset(elf, text.address, text.size, &start));
	rows_init(&writer, &derived);
	arm64_flow_write_rows(&(struct bare_code){ { &(struct function_range){ start, text.size }, 1 },
						   { (char *)text.data, text.size },
						   &(struct u32_vec){ 0 } },
			      &writer);
	rows_end_layer(&writer);
	for (struct cursor code = elf_bytes_cursor(&text); cursor_left(&code);) {
		const struct unwind_rule *truth = rule_at(&written, start + code.at),
					 *ours = rule_at(&derived, start + code.at);

		if (arm64_decode(cursor_u32(&code)).effect == ARM64_PADDING ||
		    (truth->kind != RULE_SP && truth->kind != RULE_BP))
			continue;
		all++;
		known += ours->kind != RULE_NONE;
		wrong += ours->kind != RULE_NONE && !same_frame(truth, ours);
	}
	print_message("# %s: rules for %zu of %zu instructions, %zu wrong\n", path, known, all, wrong);
	assert_in_range(known, all * least_percent / 100, all);
	assert_in_range(wrong, 0, all / 2000);
	rows_deinit(&writer);
	unwind_table_deinit(&written);
	unwind_table_deinit(&derived);
}

static void rules_derived_from_instructions_agree_with_the_compilers(void **state)
{
	check_derived(LIBC, 99);
	check_derived(LIBSTDCXX, 90); /* little leads to an exception's landing pad */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_of_libc_agrees_with_libdw),
		cmocka_unit_test(every_row_of_libstdcxx_agrees_with_libdw),
		cmocka_unit_test(rules_derived_from_instructions_agree_with_the_compilers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
