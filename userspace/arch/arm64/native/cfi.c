#include "arch/arm64/native/cfi.h"

#include "arch/arm64/native/flow.h"

#include <dwarf.h>

enum { CFI_BP = CFI_FOLLOWED, CFI_X28 };

static const struct unwind_rule unsupported = { .kind = RULE_UNSUPPORTED };

/* register + offset [, loaded [, + addend]]. A frame that holds SVE vectors has a size that no table can state, but
 * compilers base it on x29 unless they are told to keep none. */
static struct unwind_rule match_cfa(struct cursor expression)
{
	struct unwind_rule rule = { .kind = RULE_GENERAL, .cfa_register = cursor_u8(&expression) - DW_OP_breg0 };
	int64_t offset = cursor_sleb(&expression), addend = 0;
	bool is_valid = rule.cfa_register <= UNWIND_SP;

	if (cursor_left(&expression)) {
		rule.flags = RULE_DEREF;
		is_valid &= cursor_u8(&expression) == DW_OP_deref;
	}
	if (cursor_left(&expression)) {
		is_valid &= cursor_u8(&expression) == DW_OP_plus_uconst;
		addend = (int64_t)cursor_uleb(&expression);
	}
	rule.cfa_offset = (int32_t)offset;
	rule.cfa_addend = (int16_t)addend;
	is_valid &= !expression.failed && !cursor_left(&expression) && rule.cfa_offset == offset;
	return is_valid && rule.cfa_addend == addend ? rule : unsupported;
}

static struct cfi_place match_place(struct cursor expression)
{
	return (struct cfi_place){ CFI_OTHER };
}

static bool set_cfa(const struct cfi_frame *frame, struct unwind_rule *rule)
{
	*rule = frame->cfa_expression;
	if (rule->kind != RULE_NONE)
		return rule->kind != RULE_UNSUPPORTED;
	rule->kind = RULE_GENERAL;
	rule->cfa_offset = (int32_t)frame->cfa_offset;
	rule->cfa_register = (uint8_t)frame->cfa_register;
	return rule->cfa_offset == frame->cfa_offset && frame->cfa_register <= UNWIND_SP;
}

static bool set_return(const struct cfi_place *place, struct unwind_rule *rule)
{
	rule->return_register = place->how == CFI_IN_REGISTER ? (uint8_t)place->value : UNWIND_LR;
	if (place->how != CFI_AT_CFA)
		return place->how == CFI_SAME || (place->how == CFI_IN_REGISTER && (uint64_t)place->value < UNWIND_SP);
	rule->return_offset = (int32_t)place->value;
	/* glibc's lazy binding leaves out the 16 bytes that the PLT has pushed, and so has x30 above its frame. */
	if (place->value == 8 && rule->cfa_register == UNWIND_SP && !rule->flags && rule->cfa_offset < INT32_MAX - 16) {
		rule->cfa_offset += 16;
		rule->return_offset = -8;
		return true;
	}
	return place->value && rule->return_offset == place->value;
}

static int16_t saved_offset(const struct cfi_place *place, const struct unwind_rule *rule)
{
	if (place->how == CFI_AT_CFA && place->value == (int32_t)place->value)
		return arm64_saved_offset(rule, place->value);
	return place->how == CFI_SAME ? RULE_UNCHANGED : RULE_LOST;
}

static void make_rule(const struct cfi_frame *frame, bool is_signal, struct unwind_rule *rule)
{
	if (frame->places[CFI_RETURN].how == CFI_UNDEFINED) {
		*rule = (struct unwind_rule){ .kind = RULE_ENTRY };
	} else if (is_signal) {
		*rule = (struct unwind_rule){ .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };
	} else if (frame->cfa_expression.kind == RULE_NONE && frame->cfa_register == UNWIND_X0) {
		/* longjmp and setcontext base the CFA on their buffer, and describe the frame that they will resume. */
		*rule = (struct unwind_rule){ .kind = RULE_REWRITING };
	} else if (!set_cfa(frame, rule) || !set_return(&frame->places[CFI_RETURN], rule)) {
		*rule = unsupported;
	} else {
		rule->bp_offset = saved_offset(&frame->places[CFI_BP], rule);
		if (!rule->flags)
			rule->x28_offset = saved_offset(&frame->places[CFI_X28], rule);
		arm64_simplify(rule);
	}
}

const struct cfi_reader arm64_cfi = {
	.columns = { [UNWIND_X0] = CFI_EXCEPTION,
		     [UNWIND_X28] = CFI_X28,
		     [UNWIND_BP] = CFI_BP,
		     [UNWIND_LR] = CFI_RETURN },
	.first_cie = { 0x10, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 4, 0x78, UNWIND_LR, 1 },
	.has_link_register = true,
	.match_cfa = match_cfa,
	.match_place = match_place,
	.make_rule = make_rule,
	.mend = arm64_flow_mend,
};
