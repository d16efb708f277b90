/* What is known of a function's frame at one instruction, and how each instruction changes that. */
#pragma once

#include "arch/arm64/decode.h"
#include "bpf/abi/unwind.h"

#define ARM64_UNKNOWN INT32_MIN

/* Places count from the CFA. */
struct arm64_frame {
	uint8_t kind; /* RULE_NONE while unknown, RULE_GENERAL where the rest holds, or that of a special rule */
	bool lr_has_changed, bp_has_changed;
	bool lr_holds_data; /* since the last call, x30 has been used as any other register */
	bool has_record; /* x29 points at bp_slot */
	int32_t sp; /* or ARM64_UNKNOWN */
	int32_t lr_slot, bp_slot; /* where the caller's values were stored, or 0 */
	/* A large frame is made by way of other registers. One may hold a place, and one a number. */
	int32_t place, number;
	uint8_t place_register, number_register;
	uint8_t lr_copy; /* assembly may keep the return address in a register that it knows its callee to spare */
};

/* At a function's first instruction. */
struct arm64_frame arm64_frame_bare(void);
bool arm64_frame_is_bare(const struct arm64_frame *frame);
/* Turns the frame before an instruction into the one after it. */
void arm64_frame_apply(struct arm64_frame *frame, const struct arm64_instruction *instruction);
/* RULE_NONE if the caller cannot be found from it. */
struct unwind_rule arm64_frame_rule(const struct arm64_frame *frame);

/* An offset from the CFA as a rule has it, once its return_offset is set. */
int16_t arm64_saved_offset(const struct unwind_rule *rule, int64_t offset);
/* Turns RULE_GENERAL into one of the two kinds that BPF has a short cut for, if it can. */
void arm64_simplify(struct unwind_rule *rule);
