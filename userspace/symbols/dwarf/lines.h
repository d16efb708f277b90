/* A unit's line table, decoded when an executing line is first wanted. */
#pragma once

#include "symbols/dwarf/unit.h"

struct dw_line {
	uint64_t address;
	uint32_t file, line;
};

/* The row that covers `address` in the function that is declared at `declared_line`, or NULL. */
const struct dw_line *dw_lines_find(struct dw_unit *unit, uint64_t address, uint32_t declared_line);
void dw_lines_destroy(struct dw_lines *lines);
