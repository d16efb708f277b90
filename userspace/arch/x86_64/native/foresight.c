#include "arch/course.h"

#include "arch/x86_64/decode.h"

enum { LONGEST_INSTRUCTION = 15 };

static const uint8_t numbers[16] = { UNWIND_AX,	 UNWIND_CX,  UNWIND_DX,	 UNWIND_BX, UNWIND_SP,	UNWIND_BP,
				     UNWIND_SI,	 UNWIND_DI,  UNWIND_R8,	 UNWIND_R9, UNWIND_R10, UNWIND_R11,
				     UNWIND_R12, UNWIND_R13, UNWIND_R14, UNWIND_R15 };
static const struct term unknown = { TERM_UNKNOWN };

static struct term value_of(const struct course *course, uint8_t reg)
{
	return reg < X86_RIP ? course->registers[numbers[reg]] : unknown;
}

void course_leave(const struct course *course, struct lesson *lesson)
{
	lesson->pc = course_load(course, course->registers[UNWIND_SP], 0);
	lesson->sp = term_plus(course->registers[UNWIND_SP], 8);
	lesson->bp = course->registers[UNWIND_BP];
}

static void assign(struct course *course, uint8_t reg, struct term value)
{
	if (reg < X86_RIP)
		course_assign(course, numbers[reg], value);
}

static void pop(struct course *course, uint8_t reg)
{
	struct term value = course_load(course, course->registers[UNWIND_SP], 0);

	assign(course, X86_SP, term_plus(course->registers[UNWIND_SP], 8));
	assign(course, reg, value);
}

static void forget(struct course *course, uint16_t registers)
{
	for (unsigned reg = 0; reg < X86_RIP; reg++) {
		if (registers & X86_BIT(reg))
			assign(course, (uint8_t)reg, unknown);
	}
}

static void execute(struct course *course, const struct x86_instruction *instruction)
{
	const uint16_t kept = X86_BIT(X86_BX) | X86_BIT(X86_SP) | X86_BIT(X86_BP) | 0xf000;
	struct term base = value_of(course, instruction->base), value = value_of(course, instruction->reg);

	switch (instruction->effect) {
	case X86_PUSH:
		assign(course, X86_SP, term_plus(course->registers[UNWIND_SP], -8));
		course_store(course, course->registers[UNWIND_SP], value);
		break;
	case X86_LEAVE:
		assign(course, X86_SP, course->registers[UNWIND_BP]);
		pop(course, X86_BP);
		break;
	case X86_POP:
		pop(course, instruction->reg);
		break;
	case X86_ADDRESS:
		assign(course, instruction->reg, term_plus(base, instruction->value));
		break;
	case X86_LOAD:
		assign(course, instruction->reg, course_load(course, base, instruction->value));
		break;
	case X86_STORE:
		if (instruction->base == X86_SP || instruction->base == X86_BP)
			course_store(course, term_plus(base, instruction->value), value);
		break;
	case X86_CALL:
	case X86_CALL_INDIRECT:
		forget(course, (uint16_t)~kept);
		course->is_after_call = true;
		break;
	default:
		forget(course, instruction->writes | (instruction->effect == X86_SET_SP ? X86_BIT(X86_SP) : 0));
	}
}

static struct turn turn_of(const struct course *course, const struct x86_instruction *instruction)
{
	struct turn turn = { TURN_NONE, course->pc };

	turn.destination = course->pc + instruction->length + (uint64_t)(int64_t)instruction->value;
	turn.target = value_of(course, instruction->reg);
	if (instruction->effect == X86_RETURN)
		turn.kind = TURN_RETURN;
	else if (instruction->effect == X86_JUMP || instruction->effect == X86_BRANCH)
		turn.kind = TURN_JUMP;
	else if (instruction->effect == X86_JUMP_INDIRECT)
		turn.kind = instruction->reg == X86_OTHER && instruction->base == X86_OTHER ? TURN_TABLE_JUMP
											    : TURN_INDIRECT_JUMP;
	return turn;
}

static struct x86_instruction fetch(const struct course *course, const struct memory *code)
{
	uint8_t bytes[LONGEST_INSTRUCTION];
	struct cursor next = cursor_over(bytes, memory_read_some(code, course->pc, bytes, sizeof(bytes)));

	return x86_decode(&next);
}

struct move course_look(const struct course *course, const struct memory *code)
{
	struct x86_instruction is = fetch(course, code);

	return (struct move){ turn_of(course, &is), is.effect == X86_BRANCH, is.effect == X86_STOP };
}

void course_pass(struct course *course, const struct memory *code)
{
	struct x86_instruction is = fetch(course, code);

	course->pc += is.length + (is.effect == X86_JUMP ? (uint64_t)(int64_t)is.value : 0);
	execute(course, &is);
}
