#include "runtimes/go/rows.h"

#include "arch/x86_64/decode.h"
#include "runtimes/go/table.h"

#include <sys/param.h>

/* Functions that assign to the stack pointer are few and short. */
#define MAX_SWITCHER_SIZE 4096
#define MAX_SWITCHERS 1024

enum role {
	ORDINARY,
	ENTRY,
	SIGNAL_RETURN,
	PREEMPTION, /* a signal handler makes it look as if the interrupted instruction had called it */
	SCHEDULER, /* leaves the goroutine for good, and is the root of the thread's own stack from there */
	CLONE,
	SYSTEMSTACK,
	CGOCALL,
};

static const struct {
	const char *name;
	enum role role;
} roles[] = {
	{ "runtime.goexit", ENTRY },
	{ "runtime.mstart", ENTRY },
	{ "runtime.rt0_go", ENTRY },
	{ "_rt0_amd64", ENTRY },
	{ "_rt0_amd64_linux", ENTRY },
	{ "runtime.sigreturn", SIGNAL_RETURN },
	{ "runtime.sigreturn__sigaction", SIGNAL_RETURN },
	{ "runtime.asyncPreempt", PREEMPTION },
	{ "runtime.mcall", SCHEDULER },
	{ "runtime.morestack", SCHEDULER },
	{ "gogo", SCHEDULER },
	{ "runtime.clone", CLONE },
	{ "runtime.systemstack", SYSTEMSTACK },
	{ "runtime.asmcgocall", CGOCALL },
};

static const struct unwind_rule entry_rule = { .kind = RULE_ENTRY };

/* The wrappers that the compiler writes for assembly have the same names, and are ordinary. */
static enum role role_of(const struct go_function *function)
{
	for (size_t i = 0; function->is_assembly && i < ARRAY_LEN(roles); i++)
		if (strcmp(function->name, roles[i].name) == 0)
			return roles[i].role;
	return ORDINARY;
}

/* A function with a frame saves bp at its top. Go preserves no other register. */
static struct unwind_rule frame_rule(int32_t frame_size, enum role role)
{
	if (frame_size < 0 || frame_size > INT32_MAX - 8)
		return (struct unwind_rule){ .kind = RULE_DAMAGED };
	return (struct unwind_rule){
		.kind = role == PREEMPTION ? RULE_GENERAL
			: role == CLONE	   ? RULE_CLONE
					   : RULE_SP,
		.flags = role == PREEMPTION ? RULE_RESUMES : 0,
		.cfa_register = UNWIND_SP,
		.cfa_offset = frame_size + 8,
		.bp_offset = frame_size ? -16 : RULE_UNCHANGED,
		.bx_offset = RULE_LOST,
	};
}

/* What has been seen of a function that moves to another stack, where its frame sizes do not hold. */
struct switcher {
	enum role role;
	int switches;
	bool has_bp, bp_is_live;
	int32_t curg_offset; /* from systemstack's `cmp m_curg(BX), AX` */
	int32_t last_stored; /* asmcgocall's last store before its call is the depth */
};

static struct unwind_rule switcher_rule(const struct switcher *seen, const struct x86_instruction *next,
					int32_t frame_size)
{
	struct unwind_rule rule = frame_rule(frame_size, seen->role);

	if (!seen->switches || next->effect == X86_RETURN || rule.kind == RULE_DAMAGED)
		return rule;
	if (seen->role == SCHEDULER || seen->role == CLONE)
		return entry_rule;
	/* Not by bp even where there is one: a call back into Go may have moved the goroutine's stack. */
	if (seen->role == CGOCALL && next->effect == X86_CALL_INDIRECT) {
		rule.kind = RULE_GO_CGOCALL;
		rule.cfa_addend = (int16_t)rule.cfa_offset;
		rule.cfa_offset = seen->last_stored;
	} else if (seen->bp_is_live) {
		rule.kind = RULE_GENERAL;
		rule.flags = RULE_SWITCHES_STACK;
		rule.cfa_register = UNWIND_BP;
		rule.cfa_offset = 16;
	} else if (seen->role == SYSTEMSTACK && !seen->has_bp && seen->switches == 1) {
		rule.kind = RULE_GO_SYSTEMSTACK;
		rule.cfa_offset = seen->curg_offset;
	} else if (!seen->has_bp && seen->role != SYSTEMSTACK) {
		rule = (struct unwind_rule){ .kind = RULE_UNSUPPORTED };
	}
	return rule;
}

static void observe(struct switcher *seen, const struct x86_instruction *instruction, const uint8_t *bytes)
{
	static const uint8_t compare_ax_with_bx_field[] = { 0x48, 0x3b, 0x83 };

	if (x86_assigns_sp(instruction) && !x86_is(instruction, X86_ADDRESS, X86_SP, X86_SP))
		seen->switches++;
	else if (x86_is(instruction, X86_ADDRESS, X86_BP, X86_SP))
		seen->has_bp = seen->bp_is_live = true;
	else if (instruction->reg == X86_BP && (instruction->effect == X86_POP || instruction->effect == X86_LOAD))
		seen->bp_is_live = false;
	else if (instruction->effect == X86_RETURN || instruction->effect == X86_JUMP_INDIRECT)
		seen->bp_is_live = seen->has_bp;
	else if (instruction->effect == X86_STORE && instruction->base == X86_SP)
		seen->last_stored = instruction->value;
	else if (instruction->length == 7 && memcmp(bytes, compare_ax_with_bx_field, 3) == 0)
		memcpy(&seen->curg_offset, bytes + 3, sizeof(seen->curg_offset));
}

static void write_switcher(struct elf_file *elf, const struct go_function *function, enum role role,
			   struct row_writer *writer)
{
	AUTO_BYTES struct elf_bytes bytes =
		elf_bytes_at_offset(elf, function->start, MIN(function->size, MAX_SWITCHER_SIZE));
	struct cursor code = elf_bytes_cursor(&bytes);
	struct go_values sizes = GO_VALUES(function->sp_deltas);
	struct switcher seen = { .role = role };

	while (cursor_left(&code)) {
		size_t at = code.at;

		while (at >= sizes.end)
			if (!go_values_next(&sizes))
				return;
		struct x86_instruction instruction = x86_decode(&code);
		struct unwind_rule rule = switcher_rule(&seen, &instruction, sizes.value);

		rows_put(writer, function->start + (uint32_t)at, &rule);
		observe(&seen, &instruction, bytes.data + at);
	}
}

/* Returns the number of rows. */
static size_t write_frames(const struct go_function *function, enum role role, struct row_writer *writer)
{
	size_t count = 0;

	for (struct go_values sizes = GO_VALUES(function->sp_deltas);
	     go_values_next(&sizes) && sizes.start < function->size; count++) {
		struct unwind_rule rule = frame_rule(sizes.value, role);

		rows_put(writer, function->start + (uint32_t)sizes.start, &rule);
	}
	return count;
}

bool go_write_rows(struct elf_file *elf, struct row_writer *writer)
{
	const struct unwind_rule signal = { .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };
	AUTO(go_table) table = go_table_read(elf, false);
	struct go_function function;
	size_t rows = 0, switchers = 0;

	if (!table)
		return false;
	/* Functions may share their lists of sizes, so a hostile table could describe far more rows than it has bytes.
	 */
	for (size_t i = 0; i < go_table_count(table) && rows < go_table_size(table); i++) {
		if (!go_table_function(table, i, &function))
			continue;
		enum role role = role_of(&function);

		if (role == ENTRY)
			rows_put(writer, function.start, &entry_rule);
		else if (role == SIGNAL_RETURN && function.start)
			rows_put(writer, function.start - 1, &signal); /* a handler returns to its first byte */
		else if (function.writes_sp && switchers++ < MAX_SWITCHERS)
			write_switcher(elf, &function, role, writer);
		else
			rows += write_frames(&function, role, writer);
		rows_put_gap(writer, function.start + function.size);
	}
	rows_end_layer(writer);
	return true;
}
