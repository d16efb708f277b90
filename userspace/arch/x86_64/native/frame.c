#include "arch/x86_64/native/frame.h"

enum { SAVED_BP, SAVED_BX, SAVED_R12 };

static const uint8_t saved_registers[X86_SAVED] = { X86_BP, X86_BX, X86_R12, X86_R12 + 1, X86_R12 + 2, X86_R12 + 3 };
static const uint16_t all_saved = X86_BIT(X86_BP) | X86_BIT(X86_BX) | 0xf << X86_R12;
static const struct x86_frame unknown = { 0 };

struct x86_frame x86_frame_at(int32_t offset)
{
	return (struct x86_frame){
		.kind = RULE_GENERAL, .base = X86_SP, .return_register = X86_OTHER, .offset = offset
	};
}

/* base + displacement as an offset from the CFA, or RULE_LOST. */
static int16_t slot(const struct x86_frame *frame, int base, int64_t displacement)
{
	int64_t offset = displacement - frame->offset;

	return (int16_t)(x86_frame_is_on(frame, base) && offset < -8 && offset >= INT16_MIN ? offset : RULE_LOST);
}

/* The frame's base is about to become `base` + `change`. */
static void rebase(struct x86_frame *frame, int base, int64_t change)
{
	int64_t offset = frame->offset + change;
	bool is_on_stack = base == X86_SP || base == X86_BP;
	int64_t least = frame->is_loaded ? INT32_MIN : frame->return_register != X86_OTHER || !is_on_stack ? 0 : 8;

	frame->base = (uint8_t)base;
	frame->offset = (int32_t)offset;
	/* A stack pointer that is loaded from anywhere but the stack is that of some other context. */
	if (base >= X86_RIP || offset < least || offset > INT32_MAX || (frame->is_loaded && !is_on_stack))
		frame->kind = RULE_NONE;
}

static void undo_sp_change(struct x86_frame *frame, int base, int64_t change)
{
	if (frame->base == X86_SP)
		rebase(frame, base, change);
}

/* The last write to a register before a return is what restores it. `place` is the slot that it is loaded from. */
static void undo_writes(struct x86_frame *frame, uint16_t writes, int16_t place)
{
	for (int i = 0; writes & all_saved && i < X86_SAVED; i++)
		if (writes & X86_BIT(saved_registers[i]) && frame->saved[i] == RULE_UNCHANGED)
			frame->saved[i] = place;
}

struct x86_frame x86_frame_realigning(int base, uint16_t writes)
{
	struct x86_frame frame = x86_frame_at(0);

	frame.base = (uint8_t)base;
	frame.saved[SAVED_BP] = writes & X86_BIT(X86_BP) ? X86_AT_BP : RULE_UNCHANGED;
	undo_writes(&frame, writes | X86_BIT(base), RULE_LOST);
	return frame;
}

static void undo_load(struct x86_frame *frame, int reg, int base, int32_t displacement)
{
	if (reg == frame->return_register && reg != X86_OTHER) {
		frame->return_register = X86_OTHER;
		if (!x86_frame_is_on(frame, base) || displacement != frame->offset - 8)
			frame->kind = RULE_NONE;
	} else if (reg == frame->base) {
		if (frame->is_loaded || frame->offset != (int16_t)frame->offset)
			frame->kind = RULE_NONE;
		frame->is_loaded = true;
		frame->addend = (int16_t)frame->offset;
		frame->offset = 0;
		rebase(frame, base, displacement);
	}
	if (reg < X86_RIP)
		undo_writes(frame, X86_BIT(reg), slot(frame, base, displacement));
}

static void undo_store(struct x86_frame *frame, int reg, int base, int32_t displacement)
{
	int16_t written = slot(frame, base, displacement);

	if (frame->is_loaded && frame->base == base && frame->offset == displacement) {
		frame->is_loaded = false;
		frame->offset = 0;
		rebase(frame, reg, frame->addend);
		frame->addend = 0;
	} else if (x86_frame_is_on(frame, base) && displacement == frame->offset - 8) {
		frame->kind = RULE_NONE; /* the function returns to some other place than it was called from */
	}
	for (int i = 0; written != RULE_LOST && i < X86_SAVED; i++)
		if (frame->saved[i] == written)
			frame->saved[i] = reg == saved_registers[i] ? RULE_UNCHANGED : RULE_LOST;
}

static void undo_pop(struct x86_frame *frame, int reg)
{
	if (reg == X86_BP && frame->base != X86_SP && x86_frame_is_on(frame, frame->base) && !frame->offset)
		frame->saved[SAVED_BP] = X86_AT_BP; /* see x86_frame_realigning() */
	undo_sp_change(frame, X86_SP, 8);
	undo_load(frame, reg, X86_SP, 0);
}

static void undo_push(struct x86_frame *frame, int reg)
{
	/* With no way to tell which slot this fills, the register's own may be empty until now. */
	for (int i = SAVED_BX; frame->base != X86_SP && i < X86_SAVED; i++)
		if (reg == saved_registers[i] && frame->saved[i] != RULE_UNCHANGED)
			frame->saved[i] = RULE_LOST;
	undo_store(frame, reg, X86_SP, 0);
	undo_sp_change(frame, X86_SP, -8);
}

bool x86_frame_undo(const struct x86_instruction *instruction, struct x86_frame *frame)
{
	unsigned writes = instruction->writes;

	if (writes & X86_BIT(X86_BP) && frame->saved[SAVED_BP] == X86_AT_BP)
		frame->saved[SAVED_BP] = RULE_LOST;
	if (instruction->effect == X86_PUSH) {
		undo_push(frame, instruction->reg);
	} else if (instruction->effect == X86_POP) {
		undo_pop(frame, instruction->reg);
	} else if (instruction->effect == X86_LEAVE) {
		undo_pop(frame, X86_BP);
		undo_sp_change(frame, X86_BP, 0);
	} else if (instruction->effect == X86_LOAD) {
		undo_load(frame, instruction->reg, instruction->base, instruction->value);
	} else if (instruction->effect == X86_STORE) {
		undo_store(frame, instruction->reg, instruction->base, instruction->value);
	} else if (instruction->effect == X86_ADDRESS && instruction->reg == frame->base) {
		rebase(frame, instruction->base, instruction->value);
	} else if (writes >> frame->base & 1 || writes >> frame->return_register & 1 ||
		   (instruction->effect == X86_SET_SP && frame->base == X86_SP)) {
		return false;
	} else {
		undo_writes(frame, instruction->writes, RULE_LOST);
	}
	return frame->kind != RULE_NONE;
}

static void apply_store(struct x86_frame *frame, int reg, int64_t offset)
{
	for (int i = 0; offset < -8 && offset >= INT16_MIN && i < X86_SAVED; i++)
		if (reg == saved_registers[i] && frame->saved[i] == RULE_UNCHANGED)
			frame->saved[i] = (int16_t)offset;
}

/* The CFA less sp after an instruction, or 0 if unknown. */
static int64_t next_depth(const struct x86_instruction *instruction, const struct x86_frame *frame, int64_t depth)
{
	bool moves_sp = instruction->effect == X86_ADDRESS && instruction->reg == X86_SP;

	if (instruction->effect == X86_LEAVE)
		return frame->base == X86_BP ? frame->offset - 8 : 0;
	if (moves_sp && instruction->base == frame->base)
		return (int64_t)frame->offset - instruction->value;
	if (!depth || (x86_assigns_sp(instruction) && !(moves_sp && instruction->base == X86_SP)))
		return 0;
	if (moves_sp)
		return depth - instruction->value;
	return depth + (instruction->effect == X86_PUSH ? 8 : instruction->effect == X86_POP ? -8 : 0);
}

struct x86_frame x86_frame_apply(const struct x86_instruction *instruction, struct x86_frame before, int32_t *depth)
{
	struct x86_frame *frame = &before;
	int64_t next = next_depth(instruction, frame, *depth);
	uint16_t writes = instruction->effect == X86_LEAVE ? X86_BIT(X86_BP) : instruction->writes;

	if (instruction->effect == X86_PUSH && next)
		apply_store(frame, instruction->reg, -next);
	else if (instruction->effect == X86_STORE &&
		 (instruction->base == X86_SP ? *depth : instruction->base == frame->base))
		apply_store(frame, instruction->reg,
			    (int64_t)instruction->value - (instruction->base == X86_SP ? *depth : frame->offset));
	undo_writes(frame, writes, RULE_LOST);
	/* A register is restored by the time that its slot is given up. */
	for (int i = 0; next && next != *depth && i < X86_SAVED; i++)
		if (frame->saved[i] < -next && frame->saved[i] >= (*depth ? -*depth : INT16_MIN))
			frame->saved[i] = RULE_UNCHANGED;
	*depth = next >= 8 && next <= INT32_MAX ? (int32_t)next : 0;
	/* A frame pointer serves better than sp, which a callee or a loop may move. */
	if (x86_is(instruction, X86_ADDRESS, X86_BP, X86_SP) && *depth && *depth - (int64_t)instruction->value == 16 &&
	    frame->saved[SAVED_BP] == -16) {
		frame->base = X86_BP;
		frame->offset = 16;
	} else if (frame->base == X86_SP || writes & X86_BIT(X86_BP)) {
		frame->base = X86_SP;
		frame->offset = *depth;
	}
	return frame->offset ? before : unknown;
}

uint16_t x86_encode_save(unsigned index, int64_t offset)
{
	bool fits = offset % 8 == 0 && offset < -8 && offset > -8 - 8 * SAVE_LOST;

	return (uint16_t)((fits ? -offset / 8 - 1 : SAVE_LOST) << 4 * index);
}

struct unwind_rule x86_frame_rule(const struct x86_frame *frame)
{
	static const uint8_t registers[X86_RIP] = { UNWIND_AX,	UNWIND_CX,  UNWIND_DX,	UNWIND_BX,
						    UNWIND_SP,	UNWIND_BP,  UNWIND_SI,	UNWIND_DI,
						    UNWIND_R8,	UNWIND_R9,  UNWIND_R10, UNWIND_R11,
						    UNWIND_R12, UNWIND_R13, UNWIND_R14, UNWIND_R15 };

	if (frame->kind != RULE_GENERAL && frame->kind != RULE_CLONE)
		return (struct unwind_rule){ .kind = frame->kind };
	struct unwind_rule rule = {
		.kind = frame->kind,
		.flags = frame->is_loaded ? RULE_DEREF : 0,
		.cfa_register = registers[frame->base],
		.cfa_offset = frame->offset,
		.cfa_addend = frame->addend,
		.bp_offset = frame->saved[SAVED_BP],
		.bx_offset = frame->saved[SAVED_BX],
	};

	for (unsigned i = 0; i < UNWIND_LAZY_REGISTERS; i++)
		if (frame->saved[SAVED_R12 + i] != RULE_UNCHANGED)
			rule.saves |= x86_encode_save(i, frame->saved[SAVED_R12 + i]);
	if (rule.bp_offset == X86_AT_BP) {
		rule.flags |= RULE_BP_FROM_BP;
		rule.bp_offset = 0;
	}
	if (frame->return_register != X86_OTHER) {
		rule.flags |= RULE_RETURN_IN_REGISTER;
		rule.operand = registers[frame->return_register];
	}
	if (rule.kind == RULE_GENERAL && !rule.flags && (frame->base == X86_SP || frame->base == X86_BP))
		rule.kind = frame->base == X86_SP ? RULE_SP : RULE_BP;
	return rule;
}

struct x86_frame x86_frame_of_rule(const struct unwind_rule *rule)
{
	struct x86_frame frame = x86_frame_at(rule->cfa_offset);

	frame.base = rule->kind == RULE_SP ? X86_SP : X86_BP;
	frame.saved[SAVED_BP] = rule->bp_offset;
	frame.saved[SAVED_BX] = rule->bx_offset;
	for (unsigned i = 0; i < UNWIND_LAZY_REGISTERS; i++) {
		int words = rule->saves >> 4 * i & 15;

		frame.saved[SAVED_R12 + i] = (int16_t)(words == SAVE_LOST ? RULE_LOST : words ? -8 - 8 * words : 0);
	}
	return (rule->kind == RULE_SP || rule->kind == RULE_BP) && rule->cfa_offset >= 8 ? frame : unknown;
}
