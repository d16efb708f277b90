/* Fills the gaps that a file's own unwind information leaves, by reading the code in them. */
#pragma once

#include "elf/bytes.h"
#include "unwind/functions.h"
#include "unwind/rows.h"

/* True if more lacks rows than the C runtime's stubs, which every file has. */
bool gaps_hold_functions(struct elf_file *elf, struct row_writer *writer);
/* It also corrects the rows of the functions in known.h, and of `throwers`. */
void gaps_write_rows(struct elf_file *elf, const struct function_ranges *throwers, struct row_writer *writer);
