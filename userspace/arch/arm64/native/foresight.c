#include "arch/course.h"

#include "arch/arm64/decode.h"

static const struct term unknown = { TERM_UNKNOWN };

static struct term value_of(const struct course *course, uint8_t reg)
{
	return reg <= ARM64_SP ? course->registers[reg] : unknown;
}

void course_leave(const struct course *course, struct lesson *lesson)
{
	lesson->pc = course->registers[UNWIND_LR];
	lesson->sp = course->registers[UNWIND_SP];
	lesson->bp = course->registers[UNWIND_BP];
}

static void assign(struct course *course, uint8_t reg, struct term value)
{
	if (reg <= ARM64_SP)
		course_assign(course, reg, value);
}

static void forget(struct course *course, uint32_t registers)
{
	for (int reg = 0; reg <= ARM64_SP; reg++) {
		if (registers >> reg & 1)
			course_assign(course, reg, unknown);
	}
}

/* The stack pointer is always aligned. So is a saved one, in all but the interpreter, whose frames do not need it. */
static struct term aligned(struct term term)
{
	int16_t *offset = &term.offsets[term.loads];

	if (term.base == UNWIND_SP && !term.loads)
		*offset &= -16;
	return *offset % 16 ? unknown : term;
}

static void transfer(struct course *course, const struct arm64_instruction *is)
{
	struct term base = value_of(course, is->base);

	if (is->effect == ARM64_LOAD) {
		assign(course, is->reg, course_load(course, base, (int)is->value));
		assign(course, is->second, course_load(course, base, (int)is->value + 8));
	} else if (is->effect == ARM64_ACCESS) {
		forget(course, is->writes);
	} else if (is->base == ARM64_SP || is->base == ARM64_FP) {
		course_store(course, term_plus(base, is->value), value_of(course, is->reg));
		if (is->second != ARM64_OTHER)
			course_store(course, term_plus(base, is->value + 8), value_of(course, is->second));
	}
	if (is->step)
		assign(course, is->base, term_plus(base, is->step));
}

static struct arm64_instruction fetch(const struct course *course, const struct memory *code)
{
	uint32_t word = 0;

	return arm64_decode(memory_read(code, course->pc, &word, sizeof(word)) ? word : 0);
}

/* An indirect jump keeps the return address in x30, so its target says nothing of the caller. */
struct move course_look(const struct course *course, const struct memory *code)
{
	struct arm64_instruction is = fetch(course, code);
	struct move move = { { TURN_NONE, course->pc, course->pc + (uint64_t)is.value, unknown },
			     .is_branch = is.effect == ARM64_BRANCH,
			     .stops = is.effect == ARM64_STOP };

	if (is.effect == ARM64_RETURN)
		move.turn.kind = TURN_RETURN;
	else if (is.effect == ARM64_JUMP || is.effect == ARM64_BRANCH)
		move.turn.kind = TURN_JUMP;
	else if (is.effect == ARM64_JUMP_INDIRECT)
		move.turn.kind = course->from_tables & ARM64_BIT(is.reg) ? TURN_TABLE_JUMP : TURN_INDIRECT_JUMP;
	return move;
}

void course_pass(struct course *course, const struct memory *code)
{
	struct arm64_instruction is = fetch(course, code);

	course->pc += is.effect == ARM64_JUMP ? (uint64_t)is.value : ARM64_SIZE;
	course->is_after_call = arm64_calls(&is);
	course->from_tables =
		is.effect == ARM64_LOAD_INDEXED ? course->from_tables | is.writes : course->from_tables & ~is.writes;
	if (is.effect == ARM64_ADDRESS)
		assign(course, is.reg, term_plus(value_of(course, is.base), is.value));
	else if (is.effect == ARM64_ALIGN)
		assign(course, is.reg, aligned(value_of(course, is.base)));
	else if (arm64_reaches_memory(&is))
		transfer(course, &is);
	else
		forget(course, arm64_calls(&is) ? ARM64_CALL_CLOBBERS : is.writes);
}
