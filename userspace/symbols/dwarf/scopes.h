/* Which function of a unit holds an address, and what was inlined into it there. */
#pragma once

#include "symbols/dwarf/unit.h"

/* Appends the offsets of their entries, innermost first. Functions that were folded into one hold the same addresses:
 * it takes number `twin` of those, and returns how many there are. */
size_t dw_scopes_find(struct dw_unit *unit, uint64_t address, size_t twin, struct u64_vec *entries);
void dw_scopes_destroy(struct dw_scopes *scopes);
