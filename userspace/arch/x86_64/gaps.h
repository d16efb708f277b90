/* Fills the gaps that a file's own unwind information leaves, by reading the code in them. */
#pragma once

#include "unwind/binary.h"
#include "unwind/rows.h"

void gaps_write_rows(const struct binary *binary, struct row_writer *writer);
