/* A file's unwind rows, in the form that the step function in bpf/abi/unwind.h uses. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/abi/unwind.h"

#include <stdatomic.h>

struct elf_file;

struct unwind_rows VEC(struct unwind_row);

struct unwind_table {
	/* Sorted by file offset. A row holds up to the next one. The first starts at 0; gaps, and the last row, have
	 * rule 0. */
	struct unwind_rows rows;
	/* Rule 0 is RULE_UNTRACED: see unwind_table_trace(). */
	struct VEC(struct unwind_rule) rules;
};

/* Any pointer but `table` may be NULL; with no `debug_dirs`, no debug file is looked for anywhere. The table is valid
 * even after an error, which says what was damaged, and is empty if this is no program for our machine. Any thread may
 * call it. */
MUST_USE struct error *unwind_table_build(struct elf_file *elf, const struct string_vec *debug_dirs,
					  const atomic_bool *hurry, struct unwind_table *table);
/* A table from the instructions alone, for `code` that is cut from anywhere in a file, at the offset `start`. */
void unwind_table_trace(struct byte_vec code, uint32_t start, struct unwind_table *table);
/* Fills unwind_stripe_count() stripes, and returns their shift. The table has rows. */
uint32_t unwind_table_stripe(const struct unwind_table *table, struct unwind_stripe *stripes);
void unwind_table_deinit(struct unwind_table *table);
