/* Walks over stacks made by hand, and tables of files made by hand, for what real programs seldom show. */
#include "made_elf.h"
#include "unwind/functions.h"
#include "unwind/table.h"
#include "unwind/walk.h"

#include <dwarf.h>
#include <setjmp.h>

#include <cmocka.h>

#define STACK 0x10000
#define BYTES(...) (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })

/* Rule i holds for the addresses from 0x100 * (i + 1). */
static enum walk_end find_rule(void *rules, uint64_t address, struct unwind_rule *rule)
{
	if (address < 0x100 || address >= 0x400)
		return WALK_NO_MAPPING;
	*rule = ((const struct unwind_rule *)rules)[address / 0x100 - 1];
	return WALK_ON;
}

struct scene {
	struct unwind_registers registers;
	struct unwind_rule rules[3];
	uint64_t words[32];
	uint64_t unreadable;
};

static void assert_walk(struct scene *scene, enum walk_end end, const uint64_t *addresses, size_t size)
{
	struct stack_copy copy = { STACK, scene->words, sizeof(scene->words), &scene->unreadable };
	AUTO_VEC struct u64_vec found = { 0 };
	struct unwind_state state;

	scene->registers.ip = 0x100;
	scene->registers.sp = STACK;
	unwind_begin(&state, &scene->registers);
	assert_int_equal(walk_copy(&state, &copy, find_rule, scene->rules, 4, &found, NULL), end);
	assert_int_equal(found.len * sizeof(*addresses), size);
	assert_memory_equal(found.items, addresses, size);
}

#define ASSERT_WALK(scene, end, ...)                                                                                   \
	assert_walk(scene, end, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
#define BY_SP(offset)                                                                                                  \
	{                                                                                                              \
		.kind = RULE_SP, .cfa_offset = (offset)                                                                \
	}
#define ENTRY                                                                                                          \
	{                                                                                                              \
		.kind = RULE_ENTRY                                                                                     \
	}

static void a_return_address_belongs_to_the_call_before_it(void **state)
{
	struct scene scene = { .rules = { BY_SP(16), BY_SP(8), ENTRY }, .words = { 0, 0x300, 0x305 } };

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x2ff, 0x304);
	scene.unreadable = 1;
	ASSERT_WALK(&scene, WALK_UNREADABLE, 0x100);
}

static void a_stack_of_exactly_the_limit_is_whole_and_a_deeper_one_is_truncated(void **state)
{
	struct scene scene = { .rules = { BY_SP(8), ENTRY }, .words = { 0x111, 0x111, 0x211 } };

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x110, 0x110, 0x210);
	scene.words[2] = scene.words[3] = 0x111;
	ASSERT_WALK(&scene, WALK_TRUNCATED, 0x100, 0x110, 0x110, 0x110);
}

static void a_zero_frame_pointer_or_return_address_is_not_an_entry_point(void **state)
{
	ASSERT_WALK(&(struct scene){ 0 }, WALK_CHAIN_ENDED, 0x100);
	ASSERT_WALK(&(struct scene){ .rules = { BY_SP(8) } }, WALK_BAD_FRAME, 0x100);
}

static void a_frame_pointer_that_points_at_itself_ends_the_walk(void **state)
{
	struct scene scene = { .registers.bp = STACK, .words = { STACK, 0x111 } };

	ASSERT_WALK(&scene, WALK_NO_FRAME_POINTER, 0x100, 0x110);
}

static void a_scratch_register_is_a_base_until_a_step_by_frame_pointer(void **state)
{
	const struct unwind_rule by_r11 = { .kind = RULE_GENERAL, .cfa_register = UNWIND_R11, .cfa_offset = 8 };
	struct scene scene = { .registers = { .r11 = STACK + 24, .bp = STACK },
			       .rules = { BY_SP(16), by_r11, ENTRY },
			       .words = { 0, 0x211, 0, 0x311 } };

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x210, 0x310);
	scene.rules[0] = (struct unwind_rule){ 0 };
	ASSERT_WALK(&scene, WALK_LOST_REGISTER, 0x100, 0x210);
}

static void a_saved_register_is_read_from_the_frame_that_saved_it(void **state)
{
	struct scene scene = {
		.rules = { BY_SP(24), { .kind = RULE_GENERAL, .cfa_register = UNWIND_R13, .cfa_offset = 8 }, ENTRY },
		.words = { STACK + 40, 0, 0x211, 0, 0, 0x311 }
	};

	scene.rules[0].saves = 2 << 4;
	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x210, 0x310);
	scene.rules[0].saves = SAVE_LOST << 4;
	ASSERT_WALK(&scene, WALK_LOST_REGISTER, 0x100, 0x210);
}

static void a_signal_frame_gives_back_every_register_and_an_exact_address(void **state)
{
	struct scene scene = {
		.rules = { { .kind = RULE_SIGNAL, .cfa_offset = 40 },
			   { .kind = RULE_GENERAL,
			     .flags = RULE_RETURN_IN_REGISTER,
			     .cfa_register = UNWIND_SP,
			     .operand = UNWIND_DI },
			   ENTRY },
		.words = { [5 + UNWIND_PC] = 0x200, [5 + UNWIND_SP] = 0x50, [5 + UNWIND_DI] = 0x311 },
	};

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x200, 0x310);
}

static void a_sentinel_ends_a_stack_only_at_its_top(void **state)
{
	const struct unwind_rule sentinel = { .kind = RULE_SENTINEL, .cfa_register = UNWIND_SP, .cfa_offset = 8 };
	struct scene scene = { .rules = { BY_SP(8), sentinel, ENTRY }, .words = { 0x211, 0x311 } };
	struct unwind_state at_top = { .sp = 3 * ARCH_SMALLEST_PAGE, .pc = 0x211 };

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x210, 0x310);
	assert_true(unwind_is_sentinel(&at_top, &sentinel));
	assert_int_equal(unwind_frame_address(&at_top, &sentinel), 0x211);
}

static void only_the_new_thread_starts_in_clone(void **state)
{
	struct scene scene = { .rules = { { .kind = RULE_CLONE, .cfa_offset = 8 }, ENTRY }, .words = { 0x211 } };

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100);
	scene.registers.ax = 1234;
	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x210);
}

/* An .eh_frame with absolute addresses, and two FDEs of 16 bytes of code. The first has `program`. */
static int file_with_program(const uint8_t *program, size_t size)
{
	static const uint8_t cie[] = {
		14, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16, DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1
	};
	AUTO_VEC struct byte_vec bytes = { 0 };

	vec_append(&bytes, cie, sizeof(cie));
	for (uint64_t i = 0; i < 2; i++, size = 0) {
		const uint64_t fde[] = { (20 + size) | (bytes.len + 4) << 32, MADE_BASE + MADE_CODE + 16 * i, 16 };

		vec_append(&bytes, fde, sizeof(fde));
		vec_append(&bytes, program, size);
	}
	return made_elf("", 0, ".eh_frame", bytes.items, bytes.len);
}

static struct unwind_rule rule_in(int fd, uint32_t at, bool damaged)
{
	AUTO(elf_file) elf = elf_file_borrow(fd);
	struct unwind_table table;
	struct error *error = unwind_table_build(elf, NULL, NULL, &table);
	struct unwind_rule rule = table.rules.items[walk_find_row(table.rows.items, table.rows.len, MADE_CODE + at)];

	assert_int_equal(error != NULL, damaged);
	error_destroy(error);
	unwind_table_deinit(&table);
	return rule;
}

static void assert_first_is(enum rule_kind kind, const uint8_t *program, size_t size)
{
	AUTO_CLOSE int fd = file_with_program(program, size);

	assert_int_equal(rule_in(fd, 0, kind == RULE_DAMAGED).kind, kind);
	assert_int_equal(rule_in(fd, 16, kind == RULE_DAMAGED).kind, RULE_SP);
}

static void a_damaged_program_marks_all_its_function_and_no_other(void **state)
{
	uint8_t nested[100];

	memset(nested, DW_CFA_remember_state, sizeof(nested));
	assert_first_is(RULE_DAMAGED, nested, sizeof(nested));
	assert_first_is(RULE_DAMAGED, BYTES(DW_CFA_advance_loc | 4, DW_CFA_restore_state));
	assert_first_is(RULE_DAMAGED, BYTES(DW_CFA_def_cfa_expression, 0x7f));
	assert_first_is(RULE_DAMAGED, BYTES(0x3f, 0));
}

static void an_entry_point_is_one_from_its_first_instruction(void **state)
{
	AUTO_CLOSE int fd = file_with_program(BYTES(DW_CFA_advance_loc | 4, DW_CFA_undefined, 16));
	const uint64_t entry = MADE_BASE + MADE_CODE;

	assert_int_equal(rule_in(fd, 0, false).kind, RULE_SP);
	assert_int_equal(pwrite(fd, &entry, sizeof(entry), offsetof(Elf64_Ehdr, e_entry)), sizeof(entry));
	assert_int_equal(rule_in(fd, 0, false).kind, RULE_ENTRY);
}

static void an_unknown_expression_is_declined_and_not_run(void **state)
{
	assert_first_is(RULE_UNSUPPORTED, BYTES(DW_CFA_def_cfa_expression, 3, DW_OP_skip, 0xfd, 0xff));
}

static void the_indexed_frames_of_openssl_are_understood(void **state)
{
	AUTO_CLOSE int fd =
		file_with_program(BYTES(DW_CFA_def_cfa_expression, 10, DW_OP_breg7, 8, DW_OP_breg9, 0, DW_OP_lit8,
					DW_OP_mul, DW_OP_plus, DW_OP_deref, DW_OP_plus_uconst, 8));
	struct scene scene = { .registers.r9 = 2,
			       .rules = { rule_in(fd, 0, false), ENTRY },
			       .words = { [3] = STACK + 80, [10] = 0x211 } };

	ASSERT_WALK(&scene, WALK_WHOLE, 0x100, 0x210);
}

static void a_function_is_found_from_any_of_its_bytes(void **state)
{
	AUTO_CLOSE int fd = file_with_program(BYTES(DW_CFA_nop));
	AUTO(elf_file) elf = elf_file_borrow(fd);
	AUTO_VEC struct function_ranges ranges = function_ranges_read(elf);

	assert_null(function_ranges_find(&ranges, MADE_CODE - 1));
	assert_int_equal(function_ranges_find(&ranges, MADE_CODE + 15)->start, MADE_CODE);
	assert_int_equal(function_ranges_find(&ranges, MADE_CODE + 16)->start, MADE_CODE + 16);
	assert_null(function_ranges_find(&ranges, MADE_CODE + 32));
}

static struct unwind_rule derived(uint32_t at, const uint8_t *code, size_t size)
{
	AUTO_CLOSE int fd = made_elf(code, size, ".data", "", 0);

	return rule_in(fd, at, false);
}

static void code_that_neither_a_start_nor_a_return_explains_gets_no_rule(void **state)
{
	/* push rbx; jmp rax */
	assert_int_equal(derived(1, BYTES(0x53, 0xff, 0xe0)).kind, RULE_NONE);
	/* mov eax, 1; call abort: it would call on a misaligned stack if it were a function */
	assert_int_equal(derived(5, BYTES(0xb8, 1, 0, 0, 0, 0xe8, 0, 1, 0, 0)).kind, RULE_NONE);
	/* nop; mov rsp, [rdi]; ret: that is another context's stack */
	assert_int_equal(derived(0, BYTES(0x90, 0x48, 0x8b, 0x27, 0xc3, 0xff, 0xe0)).flags & RULE_DEREF, 0);
}

static void a_function_that_never_returns_is_traced_from_its_start(void **state)
{
	/* push rax; call abort; and the next function's ret */
	assert_int_equal(derived(1, BYTES(0x50, 0xe8, 0, 1, 0, 0, 0xc3)).cfa_offset, 16);
	assert_int_equal(derived(6, BYTES(0x50, 0xe8, 0, 1, 0, 0, 0xc3)).cfa_offset, 8);
}

static void a_jump_into_another_context_is_not_taken_for_a_return(void **state)
{
	/* mov rbp, [rdi + 48]; mov rsp, [rdi + 56]; pop rdi; ret */
	assert_int_equal(derived(8, BYTES(0x48, 0x8b, 0x6f, 48, 0x48, 0x8b, 0x67, 56, 0x5f, 0xc3)).kind,
			 RULE_REWRITING);
}

static void the_signal_trampoline_of_musl_is_recognized(void **state)
{
	assert_int_equal(derived(0, BYTES(0x90, 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05)).kind, RULE_SIGNAL);
	/* During the system call, the address is just past it. */
	assert_int_equal(derived(10, BYTES(0x90, 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05)).kind, RULE_SIGNAL);
}

static void a_stripe_leads_to_the_row_that_a_whole_search_finds(void **state)
{
	unsigned seed = 1;

	for (int round = 0; round < 400; round++) {
		struct unwind_table table = { 0 };
		uint32_t count = 1 + rand_r(&seed) % 200, longest = 1U << rand_r(&seed) % 25;

		for (uint32_t i = 0, start = 0; i < count; i++, start += 1 + rand_r(&seed) % longest)
			vec_push(&table.rows, { start, i });
		AUTO_FREE struct unwind_stripe *stripes = mem_array(unwind_stripe_count(count), sizeof(*stripes));
		uint32_t shift = unwind_table_stripe(&table, stripes);

		vec_each (row, &table.rows) {
			for (uint32_t offset = row->start - 1; offset != row->start + 2; offset++) {
				struct unwind_stripe stripe = stripes[unwind_stripe_of(offset, shift, count)];

				assert_int_equal(walk_find_row(table.rows.items + stripe.first, stripe.count, offset),
						 walk_find_row(table.rows.items, count, offset));
			}
		}
		unwind_table_deinit(&table);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_return_address_belongs_to_the_call_before_it),
		cmocka_unit_test(a_stack_of_exactly_the_limit_is_whole_and_a_deeper_one_is_truncated),
		cmocka_unit_test(a_zero_frame_pointer_or_return_address_is_not_an_entry_point),
		cmocka_unit_test(a_frame_pointer_that_points_at_itself_ends_the_walk),
		cmocka_unit_test(a_scratch_register_is_a_base_until_a_step_by_frame_pointer),
		cmocka_unit_test(a_saved_register_is_read_from_the_frame_that_saved_it),
		cmocka_unit_test(a_signal_frame_gives_back_every_register_and_an_exact_address),
		cmocka_unit_test(a_sentinel_ends_a_stack_only_at_its_top),
		cmocka_unit_test(only_the_new_thread_starts_in_clone),
		cmocka_unit_test(a_damaged_program_marks_all_its_function_and_no_other),
		cmocka_unit_test(an_entry_point_is_one_from_its_first_instruction),
		cmocka_unit_test(an_unknown_expression_is_declined_and_not_run),
		cmocka_unit_test(the_indexed_frames_of_openssl_are_understood),
		cmocka_unit_test(a_function_is_found_from_any_of_its_bytes),
		cmocka_unit_test(code_that_neither_a_start_nor_a_return_explains_gets_no_rule),
		cmocka_unit_test(a_function_that_never_returns_is_traced_from_its_start),
		cmocka_unit_test(a_jump_into_another_context_is_not_taken_for_a_return),
		cmocka_unit_test(the_signal_trampoline_of_musl_is_recognized),
		cmocka_unit_test(a_stripe_leads_to_the_row_that_a_whole_search_finds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
