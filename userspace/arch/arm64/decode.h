/* Decodes what an arm64 instruction does to the flow of control, the stack and the general registers. */
#pragma once

#include "base/cursor.h"

#define ARM64_SIZE 4
#define ARM64_BIT(reg) ((reg) <= ARM64_SP ? 1U << (reg) : 0)
#define ARM64_CALL_CLOBBERS (0x7ffffU | 1U << ARM64_LR)

/* Number 31 is the stack pointer in some places, and zero in the others. */
enum { ARM64_FP = 29, ARM64_LR, ARM64_SP, ARM64_ZERO, ARM64_OTHER };

enum arm64_effect {
	ARM64_NONE,
	ARM64_PADDING,
	ARM64_STOP, /* a trap, or a word that is no instruction */
	ARM64_RETURN, /* to `reg` */
	ARM64_JUMP, /* by `value`, from this instruction */
	ARM64_BRANCH, /* the same, on a condition */
	ARM64_JUMP_INDIRECT, /* to `reg` */
	ARM64_CALL, /* by `value` too */
	ARM64_CALL_INDIRECT,
	ARM64_SYSCALL,
	ARM64_ADDRESS, /* reg = base + value, which covers mov, add and sub */
	ARM64_SUM, /* reg = base + value * second */
	ARM64_ALIGN, /* reg = base & -16 */
	ARM64_CONSTANT, /* reg = value */
	ARM64_INSERT, /* movk: `value` replaces the 16 bits of reg from bit `second` */
	ARM64_PAGE, /* reg = this instruction's 4 KiB page + value */
	ARM64_THREAD, /* reg = the thread pointer */
	/* These reach base + value, and then add `step` to the base. */
	ARM64_LOAD, /* a word into reg, and the next into `second` */
	ARM64_STORE,
	ARM64_ACCESS, /* of another size, or for a vector */
	ARM64_LOAD_INDEXED, /* reg = the word at base plus the register `second`, which may be scaled */
};

struct arm64_instruction {
	int64_t value;
	uint32_t writes; /* ARM64_BIT of each register that it changes, but for `step` and calls */
	int16_t step;
	uint8_t effect, reg, second, base;
};

struct arm64_instruction arm64_decode(uint32_t word);

static inline bool arm64_calls(const struct arm64_instruction *instruction)
{
	return instruction->effect == ARM64_CALL || instruction->effect == ARM64_CALL_INDIRECT;
}

static inline bool arm64_falls_through(const struct arm64_instruction *instruction)
{
	enum arm64_effect effect = instruction->effect;

	return effect != ARM64_STOP && effect != ARM64_RETURN && effect != ARM64_JUMP && effect != ARM64_JUMP_INDIRECT;
}

static inline bool arm64_reaches_memory(const struct arm64_instruction *instruction)
{
	return instruction->effect >= ARM64_LOAD && instruction->effect <= ARM64_ACCESS;
}

static inline bool arm64_stores(const struct arm64_instruction *instruction, int reg)
{
	return instruction->effect == ARM64_STORE && (instruction->reg == reg || instruction->second == reg);
}

/* The value of `before` after an ARM64_INSERT. */
static inline int64_t arm64_insert(const struct arm64_instruction *instruction, int64_t before)
{
	return (int64_t)(((uint64_t)before & ~(0xffffULL << instruction->second)) | (uint64_t)instruction->value
											    << instruction->second);
}
