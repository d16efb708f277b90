/* The header of a unit's line table: its source files, and how to decode the program that follows. */
#pragma once

#include "symbols/dwarf/unit.h"

struct dw_line_program {
	uint64_t start, end; /* in .debug_line */
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	uint8_t operand_counts[UINT8_MAX]; /* by opcode */
};

/* The path of file number `index`, or NULL. It is valid as long as the image. */
const char *dw_files_path(struct dw_unit *unit, uint64_t index);
/* It is empty if the unit has no line table. */
const struct dw_line_program *dw_files_program(struct dw_unit *unit);
void dw_files_destroy(struct dw_files *files);
