/* Between the search of foresight.h and the host's architecture, which knows the instructions. */
#pragma once

#include "arch/foresight.h"

#define COURSE_MOST_STORES 64

/* Only the stack is followed, and a store to an address that is not known is taken to miss it. */
struct course {
	uint64_t pc;
	struct term registers[UNWIND_PC]; /* by enum unwind_register */
	uint32_t from_tables; /* UNWIND_BIT of those that were loaded by an index, where a jump cannot do that itself */
	uint8_t unknowns; /* each has a base of its own, so that a stack that was aligned can still be followed */
	uint8_t store_count;
	bool is_after_call, is_lost;
	struct {
		struct term address, value;
	} stores[COURSE_MOST_STORES];
};

void course_assign(struct course *course, enum unwind_register reg, struct term value);
void course_store(struct course *course, struct term address, struct term value);

struct move {
	struct turn turn;
	bool is_branch, stops;
};

/* The architecture defines these two, and course_leave(). */

/* What the next instruction does to the flow of control. */
struct move course_look(const struct course *course, const struct memory *code);
/* Runs it. A branch is not taken. */
void course_pass(struct course *course, const struct memory *code);
