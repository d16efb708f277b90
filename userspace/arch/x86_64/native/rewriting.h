/* Functions that replace their own callers. Their unwind information goes on describing the old ones. */
#pragma once

#include "base/cursor.h"
#include "unwind/rows.h"

/* See arch_unwinding.mark_rewriting. */
void x86_mark_rewriting(struct cursor function, uint32_t start, bool throws, struct row_writer *writer);
