/* Rows for Go code, from the frame sizes in its function table. */
#pragma once

#include "elf/bytes.h"
#include "unwind/rows.h"

/* Writes one layer. False if the file has no Go table. */
bool go_write_rows(struct elf_file *elf, struct row_writer *writer);
