/* Placing the runs of a runtime whose loop is one known function, and whose walker ends them with an enum loop_end. */
#pragma once

#include "runtimes/runtime.h"
#include "unwind/functions.h"

/* A compiler may move a function's unlikely paths far away. */
struct whole_function {
	struct span_of_code hot, cold;
};

/* The start of that runtime's own. */
struct loop_recognition {
	struct recognition base;
	struct whole_function loop;
};

static inline bool whole_function_holds(const struct whole_function *function, uint64_t address)
{
	return code_holds(function->hot, address) || code_holds(function->cold, address);
}

/* Empty if `functions` has none at that address. */
struct whole_function whole_function_at(struct elf_file *elf, const struct function_ranges *functions,
					uint64_t address);
void loops_place(const struct placing *placing);
