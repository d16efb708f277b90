#include "arch/foresight.h"

#include "arch/x86_64/decode.h"
#include "base/memory.h"
#include "base/table.h"

enum { MOST_INSTRUCTIONS = 8192, MOST_STORES = 64, MOST_WAITING = 256, LONGEST_INSTRUCTION = 15 };

/* Only the stack is followed, and a store to an address that is not known is taken to miss it. */
struct course {
	uint64_t pc;
	struct term registers[16]; /* by the instructions' numbers */
	uint8_t unknowns; /* each has a base of its own, so that a stack that was aligned can still be followed */
	uint8_t store_count;
	bool is_after_call, is_lost;
	struct {
		struct term address, value;
	} stores[MOST_STORES];
};

static const uint8_t numbers[16] = { UNWIND_AX,	 UNWIND_CX,  UNWIND_DX,	 UNWIND_BX, UNWIND_SP,	UNWIND_BP,
				     UNWIND_SI,	 UNWIND_DI,  UNWIND_R8,	 UNWIND_R9, UNWIND_R10, UNWIND_R11,
				     UNWIND_R12, UNWIND_R13, UNWIND_R14, UNWIND_R15 };
static const struct term unknown = { TERM_UNKNOWN };

static struct term value_of(const struct course *course, uint8_t reg)
{
	return reg < X86_RIP ? course->registers[reg] : unknown;
}

struct term course_register(const struct course *course, enum unwind_register reg)
{
	const uint8_t *number = memchr(numbers, (int)reg, sizeof(numbers));

	return number ? course->registers[number - numbers] : unknown;
}

static size_t find_store(const struct course *course, struct term address)
{
	size_t i = 0;

	while (i < course->store_count && !term_equals(course->stores[i].address, address))
		i++;
	return i;
}

struct term course_load(const struct course *course, struct term address, int offset)
{
	address = term_plus(address, offset);
	size_t found = find_store(course, address);

	if (found < course->store_count)
		return course->stores[found].value;
	if (address.base >= TERM_UNKNOWN || address.loads == TERM_LOADS)
		return unknown;
	address.loads++;
	return address;
}

static void store(struct course *course, struct term address, struct term value)
{
	size_t found = find_store(course, address);

	course->is_lost |= found == MOST_STORES;
	if (course->is_lost || address.base == TERM_UNKNOWN)
		return;
	course->stores[found].address = address;
	course->stores[found].value = value;
	course->store_count += found == course->store_count;
}

void course_leave(const struct course *course, struct lesson *lesson)
{
	lesson->pc = course_load(course, course->registers[X86_SP], 0);
	lesson->sp = term_plus(course->registers[X86_SP], 8);
	lesson->bp = course->registers[X86_BP];
}

static void assign(struct course *course, uint8_t reg, struct term value)
{
	if (reg == X86_SP && value.base == TERM_UNKNOWN && course->unknowns < UINT8_MAX - TERM_UNKNOWN)
		value = (struct term){ TERM_UNKNOWN + ++course->unknowns };
	if (reg < X86_RIP)
		course->registers[reg] = value;
}

static void pop(struct course *course, uint8_t reg)
{
	struct term value = course_load(course, course->registers[X86_SP], 0);

	assign(course, X86_SP, term_plus(course->registers[X86_SP], 8));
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
		assign(course, X86_SP, term_plus(course->registers[X86_SP], -8));
		store(course, course->registers[X86_SP], value);
		break;
	case X86_LEAVE:
		assign(course, X86_SP, course->registers[X86_BP]);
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
			store(course, term_plus(base, instruction->value), value);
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

struct search {
	const struct foresight *foresight;
	struct lesson *lesson;
	struct table passed;
	struct VEC(struct course) waiting;
};

static enum verdict judge(const struct search *search, const struct course *course, const struct turn *turn)
{
	return search->foresight->judge(search->foresight->context, course, turn, search->lesson);
}

static enum verdict advance(struct search *search, struct course *course)
{
	uint8_t bytes[LONGEST_INSTRUCTION];
	struct cursor code =
		cursor_over(bytes, memory_read_some(search->foresight->code, course->pc, bytes, sizeof(bytes)));
	struct x86_instruction instruction = x86_decode(&code);
	struct turn turn = turn_of(course, &instruction);
	enum verdict verdict = VERDICT_GO_ON;
	bool is_new;

	if (course->is_after_call)
		verdict = judge(search, course, &(struct turn){ TURN_AFTER_CALL, course->pc });
	course->is_after_call = false;
	table_insert(&search->passed, &course->pc, &is_new);
	if (verdict != VERDICT_GO_ON || !is_new || course->is_lost || instruction.effect == X86_STOP)
		return verdict == VERDICT_FOUND ? verdict : VERDICT_DEAD_END;
	verdict = judge(search, course, &turn);
	if (instruction.effect == X86_BRANCH && verdict != VERDICT_FOUND) {
		if (verdict == VERDICT_GO_ON && search->waiting.len < MOST_WAITING) {
			vec_push(&search->waiting, *course);
			vec_last(&search->waiting).pc = turn.destination;
		}
		verdict = VERDICT_GO_ON;
	}
	if (verdict != VERDICT_GO_ON || turn.kind > TURN_JUMP)
		return verdict == VERDICT_FOUND ? verdict : VERDICT_DEAD_END;
	course->pc = instruction.effect == X86_JUMP ? turn.destination : course->pc + instruction.length;
	execute(course, &instruction);
	return VERDICT_GO_ON;
}

bool foresee(const struct foresight *foresight, uint64_t pc, struct lesson *lesson)
{
	struct search search = { foresight, lesson, TABLE_OF_KEYS(uint64_t) };
	struct course course = { .pc = pc };
	enum verdict verdict = VERDICT_GO_ON;

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		course.registers[i].base = i == X86_BP && foresight->bp_is_sp ? UNWIND_SP : numbers[i];
	for (int count = 0; count < MOST_INSTRUCTIONS && verdict == VERDICT_GO_ON; count++) {
		verdict = advance(&search, &course);
		if (verdict == VERDICT_DEAD_END && search.waiting.len) {
			course = search.waiting.items[--search.waiting.len];
			verdict = VERDICT_GO_ON;
		}
	}
	table_deinit(&search.passed);
	vec_free(&search.waiting);
	return verdict == VERDICT_FOUND;
}
