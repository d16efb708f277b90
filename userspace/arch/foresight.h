/* Finds the step out of an instruction by following the code from there, without running it, until something shows
 * where the caller is. Values are terms in the registers at that first instruction. */
#pragma once

#include "bpf/abi/unwind.h"
#include "runtimes/memory.h"

/* One way through the code. */
struct course;

/* An instruction that is about to be passed. */
struct turn {
	enum { TURN_NONE, TURN_AFTER_CALL, TURN_JUMP, TURN_INDIRECT_JUMP, TURN_TABLE_JUMP, TURN_RETURN } kind;
	uint64_t address;
	uint64_t destination; /* of TURN_JUMP */
	struct term target; /* of TURN_INDIRECT_JUMP */
};

enum verdict { VERDICT_GO_ON, VERDICT_DEAD_END, VERDICT_FOUND };

struct foresight {
	const struct memory *code;
	/* May fill in `lesson`. A course does not go on past an indirect jump or a return. */
	enum verdict (*judge)(const void *context, const struct course *course, const struct turn *turn,
			      struct lesson *lesson);
	const void *context;
	bool bp_is_sp; /* at the first instruction */
};

/* False if no course that it had time for was judged to have found the caller. */
bool foresee(const struct foresight *foresight, uint64_t pc, struct lesson *lesson);

struct term course_register(const struct course *course, enum unwind_register reg);
/* The word at `address` plus `offset`. */
struct term course_load(const struct course *course, struct term address, int offset);
/* The caller of code that is about to return, or to jump to another function. */
void course_leave(const struct course *course, struct lesson *lesson);

static inline struct term term_plus(struct term term, int64_t offset)
{
	int64_t sum = term.offsets[term.loads] + offset;

	term.offsets[term.loads] = (int16_t)sum;
	return sum == (int16_t)sum ? term : (struct term){ TERM_UNKNOWN };
}

static inline bool term_equals(struct term a, struct term b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}
