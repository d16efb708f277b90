/* Decodes the length of an x86-64 instruction, and what it does to the flow of control, the stack and registers. */
#pragma once

#include "base/cursor.h"

/* Registers as instructions number them. */
enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_SI, X86_DI, X86_R11 = 11, X86_R12, X86_RIP = 16, X86_OTHER };

#define X86_TRAP 0xcc
#define X86_BIT(reg) ((uint16_t)(1U << (reg)))

enum x86_effect {
	X86_NONE,
	X86_PADDING,
	X86_STOP, /* a trap, or bytes that are no instruction */
	X86_RETURN,
	X86_JUMP, /* by `value`, from the next instruction */
	X86_BRANCH, /* the same, on a condition */
	X86_JUMP_INDIRECT, /* to `reg`, or through memory at `base` */
	X86_CALL, /* by `value` too */
	X86_CALL_INDIRECT,
	X86_SYSCALL,
	X86_PUSH, /* `reg`, or memory at `base` */
	X86_POP,
	X86_LEAVE,
	X86_ADDRESS, /* reg = base + value, which covers mov, lea, add and sub */
	X86_LOAD, /* reg = *(base + value) */
	X86_STORE,
	X86_CONSTANT, /* reg = value, or its low byte does */
	X86_SET_SP, /* in any other way */
};

struct x86_instruction {
	int32_t value;
	uint16_t writes; /* X86_BIT of each general register that it may name as a target */
	uint8_t length, effect, reg, base;
};

/* Consumes at least one byte, if there is one. */
struct x86_instruction x86_decode(struct cursor *code);

/* The base register of the first instruction's operand in memory, with its displacement; or X86_OTHER. */
uint8_t x86_memory_operand(struct cursor code, int32_t *displacement);

static inline bool x86_is(const struct x86_instruction *instruction, enum x86_effect effect, int reg, int base)
{
	return instruction->effect == effect && instruction->reg == reg && instruction->base == base;
}

/* True for all but pushes, pops, calls and returns. */
static inline bool x86_assigns_sp(const struct x86_instruction *instruction)
{
	return instruction->effect == X86_SET_SP ||
	       ((instruction->effect == X86_ADDRESS || instruction->effect == X86_LOAD) && instruction->reg == X86_SP);
}
