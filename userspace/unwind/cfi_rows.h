/* Runs the programs of call frame information, and writes the rows that they describe. */
#pragma once

#include "unwind/cfi.h"
#include "unwind/functions.h"
#include "unwind/rows.h"

/* Writes one layer. All the code of an FDE whose program is damaged gets RULE_DAMAGED. Returns how many were.
 * Appends to `throwers` the functions that may hand control to an exception's handler. The file's architecture must
 * have `unwinding`. */
size_t cfi_write_rows(const struct cfi *cfi, struct elf_file *elf, struct row_writer *writer,
		      struct function_ranges *throwers);
