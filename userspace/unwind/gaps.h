/* Fills the gaps that a file's own unwind information leaves, by reading the code in them. */
#pragma once

#include "elf/bytes.h"
#include "unwind/rows.h"

void gaps_write_rows(struct elf_file *elf, struct row_writer *writer);
