/* Which function of a unit holds an address, and what was inlined into it there. */
#pragma once

#include "symbols/dwarf/unit.h"

/* Appends the offsets of their entries, innermost first. */
void dw_scopes_find(struct dw_unit *unit, uint64_t address, struct u64_vec *entries);
void dw_scopes_destroy(struct dw_scopes *scopes);
