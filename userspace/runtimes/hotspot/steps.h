/* Proves the steps out of HotSpot's generated code that its own tables do not give, by following the instructions. */
#pragma once

#include "runtimes/hotspot/compiled.h"

/* For the code that the walk has just described. */
void hotspot_teach(const struct memory *memory, const struct runtime_walk *walk, const struct unwind_state *state,
		   struct lesson *lesson);
/* True if the guess in a position is right. */
bool hotspot_confirm(const struct compiled *compiled, uint32_t position);
