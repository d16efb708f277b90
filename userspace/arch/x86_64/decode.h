/* Decodes the length of an x86-64 instruction, and what it does to the flow of control and to the stack. */
#pragma once

#include "base/cursor.h"

/* Registers as instructions number them. */
enum { X86_BX = 3, X86_SP = 4, X86_BP = 5, X86_RIP = 16, X86_OTHER = 17 };

enum x86_effect {
	X86_NONE,
	X86_PADDING,
	X86_STOP, /* a trap, or bytes that are no instruction */
	X86_RETURN,
	X86_JUMP, /* by `value`, from the next instruction */
	X86_BRANCH, /* the same, on a condition */
	X86_JUMP_INDIRECT, /* through memory at `base` */
	X86_CALL,
	X86_CALL_INDIRECT,
	X86_SYSCALL,
	X86_PUSH, /* `reg`, or memory at `base` */
	X86_POP,
	X86_LEAVE,
	X86_ADDRESS, /* reg = base + value, which covers mov, lea, add and sub */
	X86_LOAD, /* reg = *(base + value) */
	X86_STORE,
	X86_SET_SP, /* in any other way */
};

struct x86_instruction {
	int32_t value;
	uint8_t length, effect, reg, base;
};

/* Consumes at least one byte, if there is one. */
struct x86_instruction x86_decode(struct cursor *code);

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
