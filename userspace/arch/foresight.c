#include "arch/course.h"

#include "base/table.h"

enum { MOST_INSTRUCTIONS = 8192, MOST_WAITING = 256 };

static const struct term unknown = { TERM_UNKNOWN };

struct term course_register(const struct course *course, enum unwind_register reg)
{
	return reg < UNWIND_PC ? course->registers[reg] : unknown;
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

void course_store(struct course *course, struct term address, struct term value)
{
	size_t found = find_store(course, address);

	course->is_lost |= found == COURSE_MOST_STORES;
	if (course->is_lost || address.base == TERM_UNKNOWN)
		return;
	course->stores[found].address = address;
	course->stores[found].value = value;
	course->store_count += found == course->store_count;
}

void course_assign(struct course *course, enum unwind_register reg, struct term value)
{
	if (reg == UNWIND_SP && value.base == TERM_UNKNOWN && course->unknowns < UINT8_MAX - TERM_UNKNOWN)
		value = (struct term){ TERM_UNKNOWN + ++course->unknowns };
	course->registers[reg] = value;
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
	struct move move = course_look(course, search->foresight->code);
	enum verdict verdict = VERDICT_GO_ON;
	bool is_new;

	if (course->is_after_call)
		verdict = judge(search, course, &(struct turn){ TURN_AFTER_CALL, course->pc });
	course->is_after_call = false;
	table_insert(&search->passed, &course->pc, &is_new);
	if (verdict != VERDICT_GO_ON || !is_new || course->is_lost || move.stops)
		return verdict == VERDICT_FOUND ? verdict : VERDICT_DEAD_END;
	verdict = judge(search, course, &move.turn);
	if (move.is_branch && verdict != VERDICT_FOUND) {
		if (verdict == VERDICT_GO_ON && search->waiting.len < MOST_WAITING) {
			vec_push(&search->waiting, *course);
			vec_last(&search->waiting).pc = move.turn.destination;
		}
		verdict = VERDICT_GO_ON;
	}
	if (verdict != VERDICT_GO_ON || move.turn.kind > TURN_JUMP)
		return verdict == VERDICT_FOUND ? verdict : VERDICT_DEAD_END;
	course_pass(course, search->foresight->code);
	return VERDICT_GO_ON;
}

bool foresee(const struct foresight *foresight, uint64_t pc, struct lesson *lesson)
{
	struct search search = { foresight, lesson, TABLE_OF_KEYS(uint64_t) };
	struct course course = { .pc = pc };
	enum verdict verdict = VERDICT_GO_ON;

	for (int reg = 0; reg < UNWIND_PC; reg++)
		course.registers[reg].base = reg == UNWIND_BP && foresight->bp_is_sp ? UNWIND_SP : (uint8_t)reg;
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
