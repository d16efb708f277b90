/* A file's unwind rows, in the form that the step function in bpf/abi/unwind.h uses. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/abi/unwind.h"

struct unwind_rows VEC(struct unwind_row);

struct unwind_table {
	/* Sorted by file offset. A row holds up to the next one. The first starts at 0; gaps, and the last row, have
	 * rule 0. */
	struct unwind_rows rows;
	/* Rule 0 is all zeros: "no row here", which is stepped by frame pointer. */
	struct VEC(struct unwind_rule) rules;
};

/* Reads the ELF file `fd` with pread. The table is valid even after an error, which says what was damaged.
 * Any thread may call it. */
MUST_USE struct error *unwind_table_build(int fd, struct unwind_table *table);
void unwind_table_deinit(struct unwind_table *table);
