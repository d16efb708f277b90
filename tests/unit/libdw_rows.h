/* For tests of real files' tables against libdw. For each of its rows, the caller's registers are worked out twice over
 * a made-up stack: by evaluating libdw's expressions, and by our step. The includer defines DWARF_SP and DWARF_PC. */
#pragma once

#include "base/memory.h"
#include "elf/bytes.h"
#include "unwind/walk.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

#define STACK 0x7f0000000000

/* Every word is distinct, and points far up the stack. */
static uint64_t word_at(uint64_t address)
{
	return address + (1ULL << 32);
}

struct stack_reader;

static bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	*value = word_at(address);
	return true;
}

#include "bpf/unwind/step.h"

static uint64_t register_value(unsigned number, uint64_t pc)
{
	return number == DWARF_PC ? pc : STACK + (number == DWARF_SP ? 0 : (number + 1ULL) << 20);
}

static uint64_t apply(uint8_t operation, uint64_t a, uint64_t b)
{
	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_shl:
		return a << b;
	default:
		assert_int_equal(operation, DW_OP_ge);
		return a >= b;
	}
}

/* Gives a value if `is_value` or the expression says so, and otherwise loads from the address. */
static uint64_t evaluate(const Dwarf_Op *ops, size_t count, uint64_t pc, uint64_t cfa, bool is_value)
{
	uint64_t stack[16] = { 0 };
	size_t top = 1;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_regx)
			return register_value((unsigned)op->number, pc);
		if (op->atom == DW_OP_call_frame_cfa)
			stack[++top] = cfa;
		else if (op->atom == DW_OP_bregx)
			stack[++top] = register_value((unsigned)op->number, pc) + op->number2;
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			stack[++top] = register_value(op->atom - DW_OP_breg0, pc) + op->number;
		else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			stack[++top] = op->atom - DW_OP_lit0;
		else if (op->atom == DW_OP_plus_uconst)
			stack[top] += op->number;
		else if (op->atom == DW_OP_deref)
			stack[top] = word_at(stack[top]);
		else if (op->atom == DW_OP_stack_value)
			is_value = true;
		else
			stack[top - 1] = apply(op->atom, stack[top - 1], stack[top]), top--;
	}
	return is_value ? stack[top] : word_at(stack[top]);
}

/* 0 if libdw has no rule for it. */
static uint64_t callers_register(Dwarf_Frame *frame, int number, uint64_t pc)
{
	Dwarf_Op memory[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
	uint64_t cfa = evaluate(ops, count, pc, 0, true);

	assert_int_equal(dwarf_frame_register(frame, number, memory, &ops, &count), 0);
	if (count)
		return evaluate(ops, count, pc, cfa, false);
	return number == DWARF_PC ? 0 : number == DWARF_SP ? cfa : register_value((unsigned)number, pc);
}

static const struct unwind_rule *rule_at(const struct unwind_table *table, uint64_t offset)
{
	return &table->rules.items[walk_find_row(table->rows.items, table->rows.len, offset)];
}
