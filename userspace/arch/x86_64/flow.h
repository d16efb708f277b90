/* Derives rules for code that has none, such as assembly and the C runtime's stubs, from its instructions.
 *
 * At a `ret` the rule is known, and each instruction's rule follows from that of its successor. So no function starts
 * are needed, and code from which no return can be traced gets no rule, not a guess. */
#pragma once

#include "arch/x86_64/decode.h"
#include "unwind/rows.h"

/* `code` lies at the file offset `start`. Jumps out of it take their rules from the writer's table. */
void x86_flow_write_rows(struct cursor code, uint32_t start, struct row_writer *writer);

/* The size of the code at a file's entry point, up to its final jump; or 0 if it returns, as no entry point does. */
uint32_t x86_flow_entry_size(struct cursor code);
bool x86_flow_starts_context(struct cursor code);
