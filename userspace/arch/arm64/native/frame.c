#include "arch/arm64/native/frame.h"

struct arm64_frame arm64_frame_bare(void)
{
	return (struct arm64_frame){ RULE_GENERAL, .place_register = ARM64_OTHER, .number_register = ARM64_OTHER,
				     .lr_copy = ARM64_OTHER };
}

bool arm64_frame_is_bare(const struct arm64_frame *frame)
{
	return !frame->sp && !frame->lr_has_changed && !frame->has_record;
}

static int32_t moved(int32_t place, int64_t distance)
{
	int64_t sum = place + distance;

	return place == ARM64_UNKNOWN || sum != (int32_t)sum ? ARM64_UNKNOWN : (int32_t)sum;
}

static int32_t place_in(const struct arm64_frame *frame, uint8_t reg)
{
	if (reg == ARM64_SP)
		return frame->sp;
	if (reg == ARM64_FP && frame->has_record)
		return frame->bp_slot;
	return reg != ARM64_OTHER && reg == frame->place_register ? frame->place : ARM64_UNKNOWN;
}

static int32_t result_of(const struct arm64_frame *frame, const struct arm64_instruction *is)
{
	if (is->effect == ARM64_ADDRESS)
		return moved(place_in(frame, is->base), is->value);
	if (is->effect == ARM64_SUM && is->second == frame->number_register)
		return moved(place_in(frame, is->base), is->value * frame->number);
	return ARM64_UNKNOWN;
}

static void forget(struct arm64_frame *frame, uint32_t registers)
{
	frame->lr_has_changed |= registers >> ARM64_LR & 1;
	frame->bp_has_changed |= registers >> ARM64_FP & 1;
	frame->has_record &= !(registers >> ARM64_FP & 1);
	frame->sp = registers >> ARM64_SP ? ARM64_UNKNOWN : frame->sp;
	if (registers & ARM64_BIT(frame->place_register))
		frame->place_register = ARM64_OTHER;
	if (registers & ARM64_BIT(frame->number_register))
		frame->number_register = ARM64_OTHER;
}

static void transfer(struct arm64_frame *frame, enum arm64_effect effect, uint8_t reg, int32_t place)
{
	int32_t *slot = reg == ARM64_LR ? &frame->lr_slot : &frame->bp_slot;
	bool *has_changed = reg == ARM64_LR ? &frame->lr_has_changed : &frame->bp_has_changed;

	if ((reg != ARM64_LR && reg != ARM64_FP) || place == ARM64_UNKNOWN || place >= 0)
		return;
	if (effect == ARM64_STORE && !*slot && !*has_changed) {
		*slot = place;
	} else if (effect == ARM64_LOAD && *slot == place) {
		*slot = 0;
		*has_changed = false;
	}
}

static void follow_copy(struct arm64_frame *frame, const struct arm64_instruction *is)
{
	bool moves = is->effect == ARM64_ADDRESS && !is->value;

	if (is->writes & ARM64_BIT(frame->lr_copy) || frame->lr_slot)
		frame->lr_copy = ARM64_OTHER;
	if (moves && is->base == ARM64_LR && is->reg < UNWIND_X19 && !frame->lr_has_changed && !frame->lr_slot)
		frame->lr_copy = is->reg;
	else if (moves && is->reg == ARM64_LR && is->base == frame->lr_copy)
		frame->lr_has_changed = false;
}

/* GCC sets x12 or x13 to the size of a frame well before it uses that. */
static void note_number(struct arm64_frame *frame, const struct arm64_instruction *is, int64_t number)
{
	if (frame->number_register / 2 == 6 && is->reg / 2 != 6 && is->reg != 8)
		return;
	frame->number = (int32_t)number;
	frame->number_register = frame->number == number ? is->reg : ARM64_OTHER;
}

void arm64_frame_apply(struct arm64_frame *frame, const struct arm64_instruction *instruction)
{
	const struct arm64_instruction *is = instruction;

	if (frame->sp == ARM64_UNKNOWN && frame->has_record && is->effect == ARM64_LOAD && is->base == ARM64_SP &&
	    is->reg == ARM64_FP && is->second == ARM64_LR)
		frame->sp = moved(frame->bp_slot, -is->value);
	int32_t base = place_in(frame, is->base), result = result_of(frame, is);
	bool has_number = is->reg == frame->number_register;

	if (is->effect == ARM64_CONSTANT && is->reg == ARM64_LR && !is->value && !frame->lr_slot)
		frame->kind = RULE_ENTRY;
	frame->lr_holds_data = !arm64_calls(is) && (frame->lr_holds_data || is->writes >> ARM64_LR & 1);
	forget(frame, arm64_calls(is) ? ARM64_CALL_CLOBBERS : is->writes | (is->step ? ARM64_BIT(is->base) : 0));
	if (is->effect == ARM64_LOAD || is->effect == ARM64_STORE) {
		transfer(frame, is->effect, is->reg, moved(base, is->value));
		transfer(frame, is->effect, is->second, moved(base, is->value + 8));
	}
	follow_copy(frame, is);
	if (is->step && is->base == ARM64_SP)
		frame->sp = moved(base, is->step);
	if (is->effect == ARM64_CONSTANT || (is->effect == ARM64_INSERT && has_number))
		note_number(frame, is, is->effect == ARM64_CONSTANT ? is->value : arm64_insert(is, frame->number));
	if (result == ARM64_UNKNOWN || is->reg > ARM64_SP)
		return;
	if (is->reg == ARM64_SP) {
		frame->sp = result;
	} else if (is->reg == ARM64_FP) {
		frame->has_record = frame->bp_slot && result == frame->bp_slot;
	} else {
		frame->place = result;
		frame->place_register = is->reg;
	}
}

int16_t arm64_saved_offset(const struct unwind_rule *rule, int64_t offset)
{
	offset -= rule->return_offset;
	return (int16_t)(offset && offset == (int16_t)offset ? offset : RULE_LOST);
}

void arm64_simplify(struct unwind_rule *rule)
{
	if (rule->kind != RULE_GENERAL || rule->flags || rule->return_register != UNWIND_LR)
		return;
	if (rule->cfa_register == UNWIND_SP || rule->cfa_register == UNWIND_BP)
		rule->kind = rule->cfa_register == UNWIND_SP ? RULE_SP : RULE_BP;
}

/* x29 is preferred: another way to this instruction may have called alloca. */
struct unwind_rule arm64_frame_rule(const struct arm64_frame *frame)
{
	int32_t base = frame->has_record ? frame->bp_slot : frame->sp;
	uint8_t return_register = frame->lr_has_changed && !frame->lr_slot ? frame->lr_copy : UNWIND_LR;

	if (frame->kind != RULE_GENERAL && frame->kind != RULE_CLONE)
		return (struct unwind_rule){ .kind = frame->kind };
	if (base == ARM64_UNKNOWN || return_register == ARM64_OTHER)
		return (struct unwind_rule){ .kind = RULE_NONE };
	struct unwind_rule rule = {
		.cfa_offset = -base,
		.return_offset = frame->lr_slot,
		.bp_offset = frame->bp_has_changed ? RULE_LOST : RULE_UNCHANGED,
		.kind = frame->kind,
		.cfa_register = frame->has_record ? UNWIND_BP : UNWIND_SP,
		.return_register = return_register,
	};

	if (frame->bp_slot)
		rule.bp_offset = arm64_saved_offset(&rule, frame->bp_slot);
	arm64_simplify(&rule);
	return rule;
}
