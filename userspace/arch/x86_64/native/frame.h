/* What is known of a function's frame at one instruction, and how each instruction changes that, in either direction.
 */
#pragma once

#include "arch/x86_64/decode.h"
#include "bpf/abi/unwind.h"

/* bp, bx, and r12 to r15. */
#define X86_SAVED 6
/* The caller's bp is where bp points, at no fixed distance from the CFA. */
#define X86_AT_BP 2

struct x86_frame {
	uint8_t kind; /* RULE_NONE while unknown, RULE_GENERAL where the rest holds, or that of a special rule */
	/* The CFA is base + offset. If `is_loaded`, it is the word at that address, plus `addend`. */
	uint8_t base;
	bool is_loaded;
	uint8_t return_register; /* where the return address is once it has been popped, or X86_OTHER */
	int32_t offset;
	int16_t addend, unused; /* so that frames may be compared as bytes */
	int16_t saved[X86_SAVED]; /* from the CFA, or RULE_UNCHANGED, RULE_LOST or X86_AT_BP */
};

/* The CFA is sp + offset, and nothing is saved. */
struct x86_frame x86_frame_at(int32_t offset);
/* GCC keeps the CFA itself in a register while it realigns a frame. `writes` is what the function has changed. */
struct x86_frame x86_frame_realigning(int base, uint16_t writes);
/* Turns the frame after an instruction into the one before it. False if that is unknown. */
bool x86_frame_undo(const struct x86_instruction *instruction, struct x86_frame *frame);
/* The frame after an instruction, if it is still based on sp or bp. `depth` is the CFA less sp, or 0 if unknown. */
struct x86_frame x86_frame_apply(const struct x86_instruction *instruction, struct x86_frame before, int32_t *depth);

struct unwind_rule x86_frame_rule(const struct x86_frame *frame);
/* Unknown, unless the rule is a plain one. */
struct x86_frame x86_frame_of_rule(const struct unwind_rule *rule);
/* The bits of a rule's `saves` for the register r12 + `index`, at an offset from the CFA or RULE_LOST. */
uint16_t x86_encode_save(unsigned index, int64_t offset);

static inline bool x86_frame_is_on(const struct x86_frame *frame, int base)
{
	return frame->kind == RULE_GENERAL && frame->base == base && !frame->is_loaded;
}
