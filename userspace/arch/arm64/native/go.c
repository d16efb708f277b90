/* Go on arm64: rows from the frame sizes in its function table, and where to probe. */
#include "arch/arm64/native/flow.h"
#include "elf/bytes.h"
#include "runtimes/go/machine.h"
#include "unwind/rows.h"

#include <sys/param.h>

/* The functions whose instructions matter are few and short. */
#define MAX_ASSEMBLY_SIZE 4096
#define G_REGISTER 28
#define G_STACK_GUARD 16
#define G_M 48

static const struct unwind_rule entry_rule = { .kind = RULE_ENTRY };

/* A function with a frame keeps x30 at its bottom, and x29 just below that. */
static struct unwind_rule frame_rule(int32_t frame_size, enum go_role role)
{
	if (role == GO_PREEMPTION)
		return (struct unwind_rule){ .kind = RULE_GO_PREEMPTION, .cfa_offset = frame_size };
	if (frame_size < 0)
		return (struct unwind_rule){ .kind = RULE_DAMAGED };
	return (struct unwind_rule){
		.kind = role == GO_SCHEDULE ? RULE_GO_SCHEDULE : RULE_SP,
		.cfa_register = UNWIND_SP,
		.cfa_offset = frame_size,
		.return_register = UNWIND_LR,
		.return_offset = -frame_size,
		.bp_offset = frame_size ? RULE_RECORD : RULE_UNCHANGED,
	};
}

/* What has been seen of a function that moves to another stack, where its frame sizes do not hold. */
struct switcher {
	enum go_role role;
	bool has_switched, has_called, has_cloned, has_returned;
	uint8_t m_register;
	int16_t curg_offset; /* of the last field of m that systemstack loads before it switches */
	int32_t lr_offset; /* in g, where morestack saves x3 */
};

static bool switches(const struct arm64_instruction *is)
{
	return is->writes & 1U << ARM64_SP && is->base != ARM64_SP;
}

/* Whether the code returns with no further branch, call or switch, and so is back on its own stack. */
static bool is_leaving(struct cursor code)
{
	for (;;) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		if (switches(&is) || (is.effect >= ARM64_STOP && is.effect <= ARM64_CALL_INDIRECT))
			return is.effect == ARM64_RETURN;
	}
}

static struct unwind_rule switcher_rule(const struct switcher *seen, struct cursor code, int32_t frame_size)
{
	struct unwind_rule rule = frame_rule(frame_size, seen->role);
	struct cursor rest = code;
	struct arm64_instruction next = arm64_decode(cursor_u32(&rest));

	if (seen->role == GO_MORESTACK)
		return (struct unwind_rule){ .kind = RULE_GO_MORESTACK,
					     .cfa_offset = seen->lr_offset,
					     .cfa_addend = seen->curg_offset };
	if (seen->role == GO_SCHEDULER)
		return seen->has_switched || seen->has_called || arm64_calls(&next) ? entry_rule : rule;
	if (seen->role == GO_CLONE && seen->has_cloned) {
		rule.kind = RULE_CLONE;
		return seen->has_returned ? entry_rule : rule;
	}
	if (!seen->has_switched || rule.kind == RULE_DAMAGED || is_leaving(code))
		return rule;
	if (seen->role == GO_SYSTEMSTACK || seen->role == GO_CGOCALL) {
		rule.kind = seen->role == GO_CGOCALL && next.effect == ARM64_CALL_INDIRECT ? RULE_GO_CGOCALL
											   : RULE_GO_SYSTEMSTACK;
		rule.cfa_addend = seen->curg_offset;
	} else if (frame_size && frame_size < INT32_MAX - 8) {
		rule.kind = RULE_GENERAL;
		rule.flags = RULE_SWITCHES_STACK;
		rule.cfa_register = UNWIND_BP;
		rule.cfa_offset += 8;
	} else {
		rule = (struct unwind_rule){ .kind = RULE_UNSUPPORTED };
	}
	return rule;
}

static void observe(struct switcher *seen, const struct arm64_instruction *is)
{
	bool seeks_curg = seen->role == GO_SYSTEMSTACK && !seen->has_switched && !seen->has_returned;

	if (is->effect == ARM64_LOAD && is->base == G_REGISTER && is->value == G_M)
		seen->m_register = is->reg;
	else if (is->effect == ARM64_LOAD && is->base == seen->m_register && seeks_curg)
		seen->curg_offset = (int16_t)is->value;
	else if (is->effect == ARM64_STORE && is->reg == 3 && is->base == G_REGISTER)
		seen->lr_offset = (int32_t)is->value;
	seen->has_switched |= switches(is);
	seen->has_called |= arm64_calls(is);
	seen->has_cloned |= is->effect == ARM64_SYSCALL;
	seen->has_returned |= is->effect == ARM64_RETURN;
	/* After their return, these two have the way that stays on the thread's own stack. */
	if (is->effect == ARM64_RETURN && (seen->role == GO_SYSTEMSTACK || seen->role == GO_CGOCALL))
		seen->has_switched = false;
}

static size_t write_switcher(struct go_writing *writing, const struct go_function *function, enum go_role role,
			     struct cursor code)
{
	struct go_values sizes = GO_VALUES(function->sp_deltas, ARM64_SIZE);
	struct switcher seen = { role, .m_register = ARM64_OTHER, .curg_offset = (int16_t)writing->curg_offset };

	while (cursor_left(&code) >= ARM64_SIZE) {
		while (code.at >= sizes.end)
			if (!go_values_next(&sizes))
				return code.at;
		struct unwind_rule rule = switcher_rule(&seen, code, sizes.value);

		rows_put(writing->writer, function->start + (uint32_t)code.at, &rule);
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		observe(&seen, &is);
		writing->curg_offset = seen.curg_offset;
	}
	return code.size;
}

/* Returns the number of rows. */
static size_t write_frames(const struct go_function *function, enum go_role role, struct row_writer *writer)
{
	size_t count = 0;

	for (struct go_values sizes = GO_VALUES(function->sp_deltas, ARM64_SIZE);
	     go_values_next(&sizes) && sizes.start < function->size; count++) {
		struct unwind_rule rule = frame_rule(sizes.value, role);

		rows_put(writer, function->start + (uint32_t)sizes.start, &rule);
	}
	return count;
}

/* Assembly that deals with C may move sp by hand, and then x30 is not at the bottom of its frame. */
static bool makes_own_frame(struct cursor code)
{
	while (cursor_left(&code) >= ARM64_SIZE) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		if (is.effect == ARM64_ADDRESS && is.reg == ARM64_SP && is.base == ARM64_SP && is.value < 0)
			return true;
	}
	return false;
}

static size_t write_rows(struct go_writing *writing, const struct go_function *function, enum go_role role)
{
	if (role == GO_ENTRY) {
		rows_put(writing->writer, function->start, &entry_rule);
		return 1;
	}
	if (!function->is_assembly || role == GO_PREEMPTION)
		return write_frames(function, role, writing->writer);
	AUTO_BYTES struct elf_bytes bytes =
		elf_bytes_at_offset(writing->elf, function->start, MIN(function->size, MAX_ASSEMBLY_SIZE));
	struct cursor code = elf_bytes_cursor(&bytes);

	if (strcmp(function->name, "runtime.morestack_noctxt") == 0)
		role = GO_MORESTACK;
	if (function->writes_sp || role != GO_ORDINARY)
		return write_switcher(writing, function, role, code);
	if (!makes_own_frame(code))
		return write_frames(function, role, writing->writer);
	const struct unwind_rule unproven = { .kind = RULE_NONE, .flags = RULE_UNPROVEN };

	rows_put(writing->writer, function->start, &unproven);
	arm64_flow_mend(code, function->start, &unproven, writing->writer);
	return code.size;
}

/* The check loads g.stackguard0, and ends with b.ls. For a very large frame, a b.lo comes first. */
static size_t check_size(struct cursor code)
{
	struct arm64_instruction first = arm64_decode(cursor_u32(&code));

	if (first.effect != ARM64_LOAD || first.base != G_REGISTER || first.value != G_STACK_GUARD)
		return 0;
	while (cursor_left(&code) >= ARM64_SIZE)
		if ((cursor_u32(&code) & 0xff00001f) == 0x54000009)
			return code.at;
	return 0;
}

const struct go_machine go_machine = {
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.check_size = check_size,
	.write_rows = write_rows,
};
