/* Fills the gaps that a file's own unwind information leaves, by reading the code in them. */
#pragma once

#include "elf/bytes.h"
#include "unwind/functions.h"
#include "unwind/rows.h"

/* The code that lacks rows, less what looks like padding. */
struct function_ranges gaps_find(struct elf_file *elf, const struct unwind_rows *rows);
/* True if they are more than the C runtime's stubs, which every file has. */
bool gaps_hold_functions(const struct function_ranges *gaps);
/* It also corrects the rows of the functions in known.h, and of `throwers`. */
void gaps_write_rows(struct elf_file *elf, const struct function_ranges *gaps, const struct function_ranges *throwers,
		     struct row_writer *writer);
