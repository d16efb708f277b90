/* Unwind rules from arm64 instructions. A frame is carried forwards from each function's start, along every branch.
 * What is carried to some code stands only if nothing there contradicts it, such as a return with the frame still made.
 */
#pragma once

#include "arch/arch.h"
#include "arch/arm64/native/frame.h"

/* See arch_unwinding.trace. */
void arm64_flow_write_rows(const struct bare_code *code, struct row_writer *writer);
/* See cfi_reader.mend. */
void arm64_flow_mend(struct cursor function, uint32_t start, const struct unwind_rule *stated,
		     struct row_writer *writer);
