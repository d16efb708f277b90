#include "arch/x86_64/flow.h"

#include "unwind/walk.h"

/* A pass carries rules over one more backward jump. */
#define MAX_PASSES 12

struct node {
	uint32_t offset;
	struct x86_instruction instruction;
	struct unwind_rule rule; /* before the instruction: RULE_NONE while unknown */
};

struct flow {
	struct VEC(struct node) nodes;
	const struct unwind_table *table;
};

static const struct unwind_rule unknown = { 0 };

static struct unwind_rule based_on_sp(int32_t offset)
{
	return (struct unwind_rule){ .kind = RULE_SP, .cfa_register = UNWIND_SP, .cfa_offset = offset };
}

static bool is_usable(const struct unwind_rule *rule)
{
	return rule->kind == RULE_SP || rule->kind == RULE_BP;
}

/* The rule's base register is about to become `base` + `change`. */
static void rebase(struct unwind_rule *rule, int base, int64_t change)
{
	int64_t offset = rule->cfa_offset + change;

	rule->kind = base == X86_SP ? RULE_SP : RULE_BP;
	rule->cfa_register = base == X86_SP ? UNWIND_SP : UNWIND_BP;
	rule->cfa_offset = (int32_t)offset;
	if ((base != X86_SP && base != X86_BP) || offset < 8 || offset > INT32_MAX)
		*rule = unknown;
}

static int base_of(const struct unwind_rule *rule)
{
	return rule->kind == RULE_SP ? X86_SP : X86_BP;
}

static int16_t *saved_place(struct unwind_rule *rule, int reg)
{
	return reg == X86_BP ? &rule->bp_offset : reg == X86_BX ? &rule->bx_offset : NULL;
}

/* base + displacement as an offset from the CFA, or RULE_LOST. */
static int16_t slot(const struct unwind_rule *rule, int base, int64_t displacement)
{
	int64_t offset = displacement - rule->cfa_offset;

	return (int16_t)(base == base_of(rule) && offset < 0 && offset >= INT16_MIN ? offset : RULE_LOST);
}

/* The last write to a register before a return is what restores it. */
static void undo_load(struct unwind_rule *rule, int reg, int base, int64_t displacement)
{
	int16_t *place = saved_place(rule, reg);

	if (reg == base_of(rule))
		*rule = unknown;
	else if (place && *place == RULE_UNCHANGED)
		*place = slot(rule, base, displacement);
}

static void undo_store(struct unwind_rule *rule, int reg, int base, int64_t displacement)
{
	int16_t written = slot(rule, base, displacement);

	if (written == RULE_LOST)
		return;
	if (rule->bp_offset == written)
		rule->bp_offset = reg == X86_BP ? RULE_UNCHANGED : RULE_LOST;
	if (rule->bx_offset == written)
		rule->bx_offset = reg == X86_BX ? RULE_UNCHANGED : RULE_LOST;
}

static void undo_sp_change(struct unwind_rule *rule, int base, int64_t change)
{
	if (rule->kind == RULE_SP)
		rebase(rule, base, change);
}

static void undo_pop(struct unwind_rule *rule, int reg)
{
	undo_sp_change(rule, X86_SP, 8);
	if (rule->kind != RULE_NONE)
		undo_load(rule, reg, X86_SP, 0);
}

static void undo_push(struct unwind_rule *rule, int reg)
{
	undo_store(rule, reg, X86_SP, 0);
	if (reg == X86_BX && rule->kind == RULE_BP)
		rule->bx_offset = RULE_LOST;
	undo_sp_change(rule, X86_SP, -8);
}

/* The rule before an instruction, from the rule after it. */
static struct unwind_rule undo(const struct x86_instruction *instruction, struct unwind_rule rule)
{
	switch (instruction->effect) {
	case X86_CALL:
	case X86_CALL_INDIRECT:
		/* Calls are made on an aligned stack. If not, this one never returns, and other code follows it. */
		return rule.kind == RULE_SP && rule.cfa_offset % 16 ? unknown : rule;
	case X86_PUSH:
		undo_push(&rule, instruction->reg);
		break;
	case X86_POP:
		undo_pop(&rule, instruction->reg);
		break;
	case X86_LEAVE:
		undo_pop(&rule, X86_BP);
		undo_sp_change(&rule, X86_BP, 0);
		break;
	case X86_ADDRESS:
		if (instruction->reg == base_of(&rule))
			rebase(&rule, instruction->base, instruction->value);
		else
			undo_load(&rule, instruction->reg, X86_OTHER, 0);
		break;
	case X86_LOAD:
		undo_load(&rule, instruction->reg, instruction->base, instruction->value);
		break;
	case X86_STORE:
		undo_store(&rule, instruction->reg, instruction->base, instruction->value);
		break;
	case X86_SET_SP:
		undo_sp_change(&rule, X86_OTHER, 0);
		break;
	default:
		break;
	}
	return rule;
}

static int compare_node(const void *offset, const void *node)
{
	return COMPARE(*(const uint32_t *)offset, ((const struct node *)node)->offset);
}

static const struct unwind_rule *rule_at_target(const struct flow *flow, const struct node *jump)
{
	const struct unwind_table *table = flow->table;
	uint32_t target = jump->offset + jump->instruction.length + (uint32_t)jump->instruction.value;
	const struct node *node = bsearch(&target, flow->nodes.items, flow->nodes.len, sizeof(*node), compare_node);

	return node ? &node->rule : &table->rules.items[walk_find_row(table->rows.items, table->rows.len, target)];
}

/* A jump through a global pointer is a tail call. Any other may be a switch, which tells nothing. */
static struct unwind_rule indirect_jump_rule(const struct x86_instruction *jump, const struct x86_instruction *before)
{
	bool after_global = before && before->base == X86_RIP;

	/* The head of a PLT, entered with a relocation number on the stack, pushes one more word. */
	if (jump->base == X86_RIP)
		return based_on_sp(after_global && before->effect == X86_PUSH ? 24 : 8);
	return after_global && jump->base != X86_OTHER && jump->base == before->reg ? based_on_sp(8) : unknown;
}

static struct unwind_rule derive(const struct flow *flow, size_t index)
{
	const struct node *node = &flow->nodes.items[index];
	const struct x86_instruction *instruction = &node->instruction;
	const struct unwind_rule *after = index + 1 < flow->nodes.len ? &node[1].rule : &unknown;

	if (instruction->effect == X86_STOP)
		return unknown;
	if (instruction->effect == X86_RETURN)
		return based_on_sp(8);
	if (instruction->effect == X86_JUMP_INDIRECT)
		return indirect_jump_rule(instruction, index ? &node[-1].instruction : NULL);
	if (instruction->effect == X86_JUMP || (instruction->effect == X86_BRANCH && !is_usable(after)))
		after = rule_at_target(flow, node);
	return is_usable(after) ? undo(instruction, *after) : unknown;
}

static void solve(struct flow *flow)
{
	bool changed = true;

	for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
		changed = false;
		for (size_t i = flow->nodes.len; i-- > 0;) {
			struct unwind_rule *rule = &flow->nodes.items[i].rule;

			if (rule->kind == RULE_NONE) {
				*rule = derive(flow, i);
				changed |= rule->kind != RULE_NONE;
			}
		}
	}
}

/* glibc ends the FDEs of clone and clone3 just before the system call, since two threads come back from it. */
static void mark_clone(struct flow *flow)
{
	struct node *nodes = flow->nodes.items;

	if (flow->nodes.len < 5 || nodes[0].instruction.effect != X86_SYSCALL ||
	    nodes[4].instruction.effect != X86_RETURN)
		return;
	for (size_t i = 1; i < 4; i++)
		if (nodes[i].rule.kind == RULE_SP)
			nodes[i].rule.kind = RULE_CLONE;
}

/* musl's signal trampoline has no FDE. A handler returns to its first byte, so its row starts one byte early. */
static bool is_sigreturn(struct cursor code, size_t at)
{
	static const uint8_t sigreturn[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };

	return code.size - at >= sizeof(sigreturn) && memcmp(code.data + at, sigreturn, sizeof(sigreturn)) == 0;
}

void x86_flow_write_rows(struct cursor code, uint32_t start, struct row_writer *writer)
{
	const struct unwind_rule signal = { .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };
	struct flow flow = { .table = writer->table };

	while (cursor_left(&code)) {
		uint32_t offset = start + (uint32_t)code.at;

		vec_push(&flow.nodes, (struct node){ .offset = offset, .instruction = x86_decode(&code) });
	}
	solve(&flow);
	mark_clone(&flow);
	for (size_t i = 0; i < flow.nodes.len; i++) {
		const struct node *node = &flow.nodes.items[i];

		if (i && is_sigreturn(code, node->offset - start)) {
			rows_put(writer, node->offset - 1, &signal);
			i++;
		} else {
			rows_put(writer, node->offset, &node->rule);
		}
	}
	rows_put_gap(writer, start + (uint32_t)code.size);
	vec_free(&flow.nodes);
}

uint32_t x86_flow_entry_size(struct cursor code)
{
	bool calls = false;

	/* Old linkers give a library the entry point of whatever comes first in it, which makes no call. */
	while (cursor_left(&code)) {
		enum x86_effect effect = x86_decode(&code).effect;

		calls |= effect == X86_CALL || effect == X86_CALL_INDIRECT;
		if (effect == X86_RETURN || effect == X86_BRANCH)
			return 0;
		if (effect == X86_JUMP || effect == X86_JUMP_INDIRECT || effect == X86_STOP)
			break;
	}
	return calls ? (uint32_t)code.at : 0;
}

/* glibc's __start_context begins with mov rsp, rbx; mov rdi, [rsp]. */
bool x86_flow_starts_context(struct cursor code)
{
	static const uint8_t start[] = { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24 };

	return code.size >= sizeof(start) && memcmp(code.data, start, sizeof(start)) == 0;
}
