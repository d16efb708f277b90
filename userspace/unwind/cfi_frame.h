/* What a CFI program has said of a frame so far, as far as a walk needs it, and the rule that this amounts to.
 * All that call frame information knows of x86-64 is here. */
#pragma once

#include "base/cursor.h"
#include "bpf/abi/unwind.h"

enum cfi_how { CFI_SAME, CFI_UNDEFINED, CFI_AT_CFA, CFI_AT_BP, CFI_IN_REGISTER, CFI_OTHER };

struct cfi_place {
	enum cfi_how how;
	int64_t value; /* an offset, or a DWARF register number */
};

enum cfi_column { CFI_RETURN, CFI_BP, CFI_BX, CFI_SP, CFI_IGNORED, CFI_COLUMNS };

struct cfi_frame {
	uint64_t cfa_register; /* a DWARF register number */
	int64_t cfa_offset;
	struct unwind_rule cfa_expression; /* stands for those two unless its kind is RULE_NONE */
	struct cfi_place places[CFI_COLUMNS];
};

enum cfi_column cfi_frame_column(uint64_t dwarf_register);
/* DWARF expressions are matched against the few forms that toolchains write, not evaluated. */
struct unwind_rule cfi_frame_match_cfa(struct cursor expression);
struct cfi_place cfi_frame_match_place(struct cursor expression);

void cfi_frame_rule(const struct cfi_frame *frame, bool is_signal, struct unwind_rule *rule);
