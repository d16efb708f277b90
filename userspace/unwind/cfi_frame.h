/* What a CFI program has said of a frame so far, as far as a walk needs it. An architecture turns that into a rule. */
#pragma once

#include "base/cursor.h"
#include "bpf/abi/unwind.h"

enum cfi_how { CFI_SAME, CFI_UNDEFINED, CFI_AT_CFA, CFI_AT_FRAME_POINTER, CFI_IN_REGISTER, CFI_OTHER };

struct cfi_place {
	enum cfi_how how;
	int64_t value; /* an offset, or a DWARF register number */
};

/* CFI_EXCEPTION is the register that hands an exception to its handler, which only the unwinder's own functions save.
 * An architecture numbers the other registers that it follows from CFI_FOLLOWED on. */
enum { CFI_IGNORED, CFI_RETURN, CFI_SP, CFI_EXCEPTION, CFI_FOLLOWED, CFI_COLUMNS = CFI_FOLLOWED + 6 };

struct cfi_frame {
	uint64_t cfa_register; /* a DWARF register number */
	int64_t cfa_offset;
	struct unwind_rule cfa_expression; /* stands for those two unless its kind is RULE_NONE */
	struct cfi_place places[CFI_COLUMNS];
};

struct row_writer;

struct cfi_reader {
	uint8_t columns[32]; /* by DWARF register number */
	uint8_t first_cie[16]; /* how the start-up code's CIE begins */
	bool has_link_register; /* then a CIE may say that the return address is in any other */
	/* DWARF expressions are matched against the few forms that toolchains write, not evaluated. */
	struct unwind_rule (*match_cfa)(struct cursor expression);
	struct cfi_place (*match_place)(struct cursor expression);
	void (*make_rule)(const struct cfi_frame *frame, bool is_signal, struct unwind_rule *rule);
	/* For an FDE that describes no epilogue, and whose last rule is `stated`: replaces its rows with what the
	 * function's instructions show, if they show anything. May be NULL. */
	void (*mend)(struct cursor function, uint32_t start, const struct unwind_rule *stated,
		     struct row_writer *writer);
};
