/* Rows for Go code, from the frame sizes in its function table. */
#pragma once

#include "unwind/binary.h"
#include "unwind/rows.h"

/* Writes one layer. False if the file has no Go table. */
bool go_write_rows(const struct binary *binary, struct row_writer *writer);
