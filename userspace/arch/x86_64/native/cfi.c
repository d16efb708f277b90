#include "arch/x86_64/native/cfi.h"

#include "arch/x86_64/native/frame.h"
#include "base/memory.h"

#include <dwarf.h>

enum { DWARF_AX, DWARF_BX = 3, DWARF_BP = 6, DWARF_SP = 7, DWARF_R12 = 12, DWARF_RETURN = 16 };
enum { CFI_BP = CFI_FOLLOWED, CFI_BX, CFI_R12 };

static const struct unwind_rule unsupported = { .kind = RULE_UNSUPPORTED };

static bool convert_register(uint64_t dwarf_register, __u8 *reg)
{
	static const uint8_t registers[] = { UNWIND_AX,	 UNWIND_DX,  UNWIND_CX,	 UNWIND_BX, UNWIND_SI,	UNWIND_DI,
					     UNWIND_BP,	 UNWIND_SP,  UNWIND_R8,	 UNWIND_R9, UNWIND_R10, UNWIND_R11,
					     UNWIND_R12, UNWIND_R13, UNWIND_R14, UNWIND_R15 };

	if (dwarf_register >= ARRAY_LEN(registers))
		return false;
	*reg = registers[dwarf_register];
	return true;
}

/* Consumes `bytes` if they come next. */
static bool accept(struct cursor *expression, const uint8_t *bytes, size_t size)
{
	return cursor_left(expression) >= size && memcmp(expression->data + expression->at, bytes, size) == 0 &&
	       cursor_take(expression, size);
}

#define ACCEPT(expression, ...) accept(expression, (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

/* sp + offset + ((pc & 15) >= threshold) * 8, whose start has been read. */
static struct unwind_rule match_plt(struct cursor *expression, struct unwind_rule rule)
{
	rule.kind = RULE_PLT;
	rule.operand = (uint8_t)(cursor_u8(expression) - DW_OP_lit0);
	if (rule.cfa_register != UNWIND_SP || rule.operand > 16 ||
	    !ACCEPT(expression, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus) || cursor_left(expression))
		return unsupported;
	return rule;
}

/* register + offset [+ register * 8] [, loaded [, + addend]]: realigned frames, signal frames and OpenSSL. */
static struct unwind_rule match_cfa(struct cursor expression)
{
	struct unwind_rule rule = { .kind = RULE_GENERAL };
	bool valid = convert_register((uint64_t)cursor_u8(&expression) - DW_OP_breg0, &rule.cfa_register);
	int64_t offset = cursor_sleb(&expression), addend = 0;

	rule.cfa_offset = (int32_t)offset;
	if (!valid || rule.cfa_offset != offset)
		return unsupported;
	if (ACCEPT(&expression, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and))
		return match_plt(&expression, rule);

	struct cursor ahead = expression;

	if (convert_register((uint64_t)cursor_u8(&ahead) - DW_OP_breg0, &rule.operand)) {
		if (!ACCEPT(&ahead, 0, DW_OP_lit8, DW_OP_mul, DW_OP_plus))
			return unsupported;
		rule.flags |= RULE_INDEXED;
		expression = ahead;
	}
	if (ACCEPT(&expression, DW_OP_deref)) {
		rule.flags |= RULE_DEREF;
		if (ACCEPT(&expression, DW_OP_plus_uconst))
			addend = (int64_t)cursor_uleb(&expression);
	}
	rule.cfa_addend = (int16_t)addend;
	return expression.failed || cursor_left(&expression) || rule.cfa_addend != addend ? unsupported : rule;
}

static struct cfi_place match_place(struct cursor expression)
{
	bool from_bp = cursor_u8(&expression) == DW_OP_breg0 + DWARF_BP;
	int64_t offset = cursor_sleb(&expression);

	if (!from_bp || expression.failed || cursor_left(&expression))
		return (struct cfi_place){ CFI_OTHER };
	return (struct cfi_place){ CFI_AT_FRAME_POINTER, offset };
}

static int16_t saved_offset(const struct cfi_place *place, struct unwind_rule *rule, enum rule_flag from_bp)
{
	if (place->how == CFI_SAME)
		return RULE_UNCHANGED;
	if (place->value != (int16_t)place->value)
		return RULE_LOST;
	if (place->how == CFI_AT_FRAME_POINTER) {
		rule->flags |= from_bp;
		return (int16_t)place->value;
	}
	return place->how == CFI_AT_CFA && place->value ? (int16_t)place->value : RULE_LOST;
}

static bool set_cfa(const struct cfi_frame *frame, struct unwind_rule *rule)
{
	*rule = frame->cfa_expression;
	if (rule->kind != RULE_NONE)
		return rule->kind != RULE_UNSUPPORTED;
	rule->kind = RULE_GENERAL;
	rule->cfa_offset = (int32_t)frame->cfa_offset;
	return rule->cfa_offset == frame->cfa_offset && convert_register(frame->cfa_register, &rule->cfa_register);
}

static bool set_return(const struct cfi_place *place, struct unwind_rule *rule)
{
	if (place->how == CFI_AT_CFA)
		return place->value == -8;
	if (place->how != CFI_IN_REGISTER || rule->flags & RULE_INDEXED)
		return false;
	rule->flags |= RULE_RETURN_IN_REGISTER;
	return convert_register((uint64_t)place->value, &rule->operand);
}

static bool is_signal_frame(const struct unwind_rule *cfa)
{
	return cfa->kind == RULE_GENERAL && cfa->flags == RULE_DEREF && cfa->cfa_register == UNWIND_SP &&
	       cfa->cfa_offset == UNWIND_SIGNAL_REGISTERS + UNWIND_SP * 8 && !cfa->cfa_addend;
}

static void make_rule(const struct cfi_frame *frame, bool is_signal, struct unwind_rule *rule)
{
	if (frame->places[CFI_RETURN].how == CFI_UNDEFINED) {
		*rule = (struct unwind_rule){ .kind = RULE_ENTRY };
		return;
	}
	if (is_signal && is_signal_frame(&frame->cfa_expression)) {
		*rule = (struct unwind_rule){ .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };
		return;
	}
	/* longjmp and setcontext base the CFA on their buffer, and describe the frame that they are about to resume. */
	if (frame->cfa_expression.kind == RULE_NONE && frame->places[CFI_SP].how > CFI_UNDEFINED) {
		*rule = (struct unwind_rule){ .kind = RULE_REWRITING };
		return;
	}
	if (!set_cfa(frame, rule) || !set_return(&frame->places[CFI_RETURN], rule)) {
		*rule = unsupported;
		return;
	}
	for (unsigned i = 0; i < UNWIND_LAZY_REGISTERS; i++) {
		const struct cfi_place *place = &frame->places[CFI_R12 + i];

		if (place->how != CFI_SAME)
			rule->saves |= x86_encode_save(i, place->how == CFI_AT_CFA ? place->value : RULE_LOST);
	}
	rule->bp_offset = saved_offset(&frame->places[CFI_BP], rule, RULE_BP_FROM_BP);
	rule->bx_offset = saved_offset(&frame->places[CFI_BX], rule, RULE_BX_FROM_BP);
	if (is_signal)
		rule->flags |= RULE_RESUMES;

	/* The step takes these two kinds on trust: they have no flags, and they move up the stack. */
	bool plain = !rule->flags && rule->cfa_register == UNWIND_SP && rule->cfa_offset >= 8;

	if (rule->kind == RULE_PLT && !plain)
		*rule = unsupported;
	else if (rule->kind == RULE_GENERAL && plain)
		rule->kind = RULE_SP;
	else if (rule->kind == RULE_GENERAL && !rule->flags && rule->cfa_register == UNWIND_BP)
		rule->kind = RULE_BP;
}

const struct cfi_reader x86_cfi = {
	.columns = { [DWARF_RETURN] = CFI_RETURN,
		     [DWARF_SP] = CFI_SP,
		     [DWARF_BP] = CFI_BP,
		     [DWARF_BX] = CFI_BX,
		     [DWARF_AX] = CFI_EXCEPTION,
		     [DWARF_R12] = CFI_R12,
		     CFI_R12 + 1,
		     CFI_R12 + 2,
		     CFI_R12 + 3 },
	.first_cie = { 0x14, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, DWARF_RETURN, 1 },
	.match_cfa = match_cfa,
	.match_place = match_place,
	.make_rule = make_rule,
};
