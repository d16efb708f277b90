/* Go on x86-64: rows from the frame sizes in its function table, and where to probe. */
#include "arch/x86_64/decode.h"
#include "elf/bytes.h"
#include "runtimes/go/machine.h"
#include "unwind/rows.h"

#include <sys/param.h>

/* Functions that assign to the stack pointer are few and short. */
#define MAX_SWITCHER_SIZE 4096

static const struct unwind_rule entry_rule = { .kind = RULE_ENTRY };

/* A function with a frame saves bp at its top. Go preserves no other register. */
static struct unwind_rule frame_rule(int32_t frame_size, enum go_role role)
{
	if (frame_size < 0 || frame_size > INT32_MAX - 8)
		return (struct unwind_rule){ .kind = RULE_DAMAGED };
	return (struct unwind_rule){
		.kind = role == GO_PREEMPTION ? RULE_GENERAL
			: role == GO_CLONE    ? RULE_CLONE
			: role == GO_SCHEDULE ? RULE_GO_SCHEDULE
					      : RULE_SP,
		.flags = role == GO_PREEMPTION ? RULE_RESUMES : 0,
		.cfa_register = UNWIND_SP,
		.cfa_offset = frame_size + 8,
		.bp_offset = frame_size ? -16 : RULE_UNCHANGED,
		.bx_offset = RULE_LOST,
	};
}

/* What has been seen of a function that moves to another stack, where its frame sizes do not hold. */
struct switcher {
	enum go_role role;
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
	if (seen->role == GO_MORESTACK)
		return (struct unwind_rule){ .kind = seen->curg_offset ? RULE_GO_MORESTACK : RULE_UNSUPPORTED,
					     .cfa_offset = seen->curg_offset };
	if (seen->role == GO_SCHEDULER || seen->role == GO_CLONE)
		return entry_rule;
	/* Not by bp even where there is one: a call back into Go may have moved the goroutine's stack. */
	if (seen->role == GO_CGOCALL && next->effect == X86_CALL_INDIRECT) {
		rule.kind = RULE_GO_CGOCALL;
		rule.cfa_addend = (int16_t)rule.cfa_offset;
		rule.cfa_offset = seen->last_stored;
	} else if (seen->bp_is_live) {
		rule.kind = RULE_GENERAL;
		rule.flags = RULE_SWITCHES_STACK;
		rule.cfa_register = UNWIND_BP;
		rule.cfa_offset = 16;
	} else if (seen->role == GO_SYSTEMSTACK && !seen->has_bp && seen->switches == 1) {
		rule.kind = RULE_GO_SYSTEMSTACK;
		rule.cfa_offset = seen->curg_offset;
	} else if (!seen->has_bp && seen->role != GO_SYSTEMSTACK) {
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
	else if (seen->role == GO_SYSTEMSTACK && instruction->length == 7 &&
		 memcmp(bytes, compare_ax_with_bx_field, 3) == 0)
		memcpy(&seen->curg_offset, bytes + 3, sizeof(seen->curg_offset));
}

static size_t write_switcher(struct go_writing *writing, const struct go_function *function, enum go_role role)
{
	AUTO_BYTES struct elf_bytes bytes =
		elf_bytes_at_offset(writing->elf, function->start, MIN(function->size, MAX_SWITCHER_SIZE));
	struct cursor code = elf_bytes_cursor(&bytes);
	struct go_values sizes = GO_VALUES(function->sp_deltas, 1);
	struct switcher seen = { .role = role, .curg_offset = writing->curg_offset };

	while (cursor_left(&code)) {
		size_t at = code.at;

		while (at >= sizes.end)
			if (!go_values_next(&sizes))
				return at;
		struct x86_instruction instruction = x86_decode(&code);
		struct unwind_rule rule = switcher_rule(&seen, &instruction, sizes.value);

		rows_put(writing->writer, function->start + (uint32_t)at, &rule);
		observe(&seen, &instruction, bytes.data + at);
		writing->curg_offset = seen.curg_offset;
	}
	return code.size;
}

/* Returns the number of rows. */
static size_t write_frames(const struct go_function *function, enum go_role role, struct row_writer *writer)
{
	size_t count = 0;

	for (struct go_values sizes = GO_VALUES(function->sp_deltas, 1);
	     go_values_next(&sizes) && sizes.start < function->size; count++) {
		struct unwind_rule rule = frame_rule(sizes.value, role);

		rows_put(writer, function->start + (uint32_t)sizes.start, &rule);
	}
	return count;
}

static size_t write_rows(struct go_writing *writing, const struct go_function *function, enum go_role role)
{
	struct row_writer *writer = writing->writer;
	const struct unwind_rule signal = { .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };

	if (role == GO_ENTRY)
		rows_put(writer, function->start, &entry_rule);
	else if (role == GO_SIGNAL_RETURN && function->start)
		rows_put(writer, function->start - 1, &signal); /* a handler returns to its first byte */
	else if (function->writes_sp)
		return write_switcher(writing, function, role);
	else
		return write_frames(function, role, writer);
	return 1;
}

/* The check ends with cmp 16(%r14), REGISTER; jbe. */
static size_t check_size(struct cursor code)
{
	static const struct {
		uint8_t start[3];
		size_t size;
	} leads[] = { { { 0x49, 0x3b, 0x66 }, 0 },
		      { { 0x4c, 0x8d, 0x64 }, 5 },
		      { { 0x4c, 0x8d, 0xa4 }, 8 },
		      { { 0x49, 0x89, 0xe4 }, 12 },
		      { { 0x49, 0x89, 0xe4 }, 16 } };

	for (size_t i = 0; i < ARRAY_LEN(leads) && leads[i].size + 6 <= code.size; i++) {
		const uint8_t *check = code.data + leads[i].size;

		if (memcmp(code.data, leads[i].start, sizeof(leads[i].start)) != 0 ||
		    memcmp(check + 1, "\x3b\x66\x10", 3) != 0)
			continue;
		if (check[4] == 0x76)
			return leads[i].size + 6;
		if (check[4] == 0x0f && check[5] == 0x86)
			return leads[i].size + 10;
	}
	return 0;
}

const struct go_machine go_machine = {
	.arguments = { UNWIND_AX, UNWIND_BX, UNWIND_CX, UNWIND_DI, UNWIND_SI, UNWIND_R8 },
	.check_size = check_size,
	.write_rows = write_rows,
};
