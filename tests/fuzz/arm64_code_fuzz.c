/* Any bytes as arm64 code. Its tracer and its step are otherwise compiled only for arm64, so they are included here. */
#define __TARGET_ARCH_arm64 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "arch/arm64/native/flow.c"
#include "arch/arm64/native/frame.c"
#include "arch/arm64/native/idioms.c"
/* NOLINTEND(bugprone-suspicious-include) */

extern const struct arch arm64_arch;

struct stack_reader {
	struct cursor bytes;
};

static bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	struct cursor at = reader->bytes;

	cursor_seek(&at, address % (at.size + 1));
	*value = cursor_u64(&at);
	return !at.failed;
}

#include "bpf/unwind/step.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Rows rise, and a step by one of their rules that goes on never leads down the stack, but for a signal's. */
static void check(const struct unwind_table *table, struct cursor code)
{
	for (size_t i = 1; i < table->rows.len; i++) {
		const struct unwind_rule *rule = &table->rules.items[table->rows.items[i].rule];
		struct unwind_registers from = { .x[UNWIND_BP] = 1 << 20, .x[UNWIND_LR] = 4, .sp = 1 << 20, .pc = 4 };
		struct unwind_state state;

		if (table->rows.items[i].start <= table->rows.items[i - 1].start)
			abort();
		unwind_begin(&state, &from, 1ULL << 48);
		if (table->rows.items[i].rule && unwind_step(&state, rule, &(struct stack_reader){ code }) == WALK_ON &&
		    state.sp < from.sp && rule->kind != RULE_SIGNAL)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor code = cursor_over(data, size);
	struct function_range run = { 4096 + size % 4, (uint32_t)size };
	AUTO_VEC struct references references = { 0 };
	struct unwind_table table;
	struct row_writer writer;
	uint32_t length = 0;

	arm64_arch.decode_stub(code, 4096, 4096 + size / 2);
	arm64_arch.function_size(code);
	arm64_arch.list_references(code, 4096, &references);
	arm64_arch.find_thread_local(code, 4096, &(struct thread_local){ 0 });
	arm64_arch.measure_prologue(code, &length);
	arm64_entry_size(code, &length);
	rows_init(&writer, &table);
	if (size % 8 < 4)
		arm64_flow_write_rows(
			&(struct bare_code){ { &run, 1 }, { (char *)data, size }, &(struct u32_vec){ 0 } }, &writer);
	else
		arm64_flow_mend(code, run.start, &(struct unwind_rule){ .kind = RULE_DAMAGED }, &writer);
	rows_end_layer(&writer);
	arm64_mark_rewriting(code, run.start, size % 2, &writer);
	rows_end_overlay(&writer);
	check(&table, code);
	rows_deinit(&writer);
	unwind_table_deinit(&table);
	return 0;
}
