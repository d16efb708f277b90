/* Derives rules for code that has none, such as assembly and all of musl, from its instructions.
 *
 * The frame is known at a return and at a function's first instruction, and follows from there backwards and forwards.
 * Code that neither reaches, or in which they contradict each other, gets no rule, not a guess. */
#pragma once

#include "arch/arch.h"
#include "arch/x86_64/decode.h"
#include "unwind/rows.h"

/* See arch_unwinding.trace. Jumps out of `code` take their rules from the writer's table. */
void x86_flow_write_rows(const struct bare_code *code, struct row_writer *writer);
