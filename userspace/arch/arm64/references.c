#include "arch/arm64/references.h"

#include "arch/arm64/decode.h"

/* An address takes two or three instructions to make. They are followed in the order of the file. */
struct value {
	enum { VALUE_UNKNOWN, VALUE_ADDRESS, VALUE_WORD /* the one at that address */, VALUE_IN_THREAD } kind;
	uint64_t number; /* an address, or an offset from the thread pointer */
	uint64_t stated; /* the address of a word that is added to that offset, or 0 */
};

struct values {
	struct value of[ARM64_OTHER + 1];
};

static struct value sum_of(struct value a, struct value b)
{
	struct value thread = a.kind == VALUE_IN_THREAD ? a : b, word = a.kind == VALUE_IN_THREAD ? b : a;

	if (thread.kind != VALUE_IN_THREAD || word.kind != VALUE_WORD)
		return (struct value){ VALUE_UNKNOWN };
	return (struct value){ VALUE_IN_THREAD, thread.number, word.number };
}

/* What an access reaches, or an assignment gives. */
static struct value operand_of(const struct values *values, const struct arm64_instruction *is, uint64_t address)
{
	struct value base = values->of[is->base];

	if (is->effect == ARM64_PAGE)
		return (struct value){ VALUE_ADDRESS, (address & -4096ULL) + (uint64_t)is->value };
	if (is->effect == ARM64_THREAD)
		return (struct value){ VALUE_IN_THREAD };
	if (is->effect == ARM64_LOAD_INDEXED || (is->effect == ARM64_SUM && is->value == 1))
		return sum_of(base, values->of[is->second]);
	if ((is->effect != ARM64_ADDRESS && !arm64_reaches_memory(is)) || base.kind == VALUE_WORD)
		return (struct value){ VALUE_UNKNOWN };
	base.number += (uint64_t)is->value;
	return base;
}

static void follow(struct values *values, const struct arm64_instruction *is, struct value operand)
{
	struct value first = values->of[0];
	uint32_t writes = is->writes | (is->step ? ARM64_BIT(is->base) : 0);

	/* A descriptor's function keeps all other registers, and returns its argument, which is the second word. */
	if (is->effect == ARM64_CALL_INDIRECT && first.kind == VALUE_ADDRESS &&
	    values->of[is->reg].kind == VALUE_WORD && values->of[is->reg].number == first.number) {
		values->of[0] = (struct value){ VALUE_WORD, first.number + 8 };
		return;
	}
	for (int reg = 0; reg < ARM64_SP; reg++)
		if ((arm64_calls(is) ? ARM64_CALL_CLOBBERS : writes) & 1U << reg)
			values->of[reg].kind = VALUE_UNKNOWN;
	if (is->reg >= ARM64_SP || !(is->writes & 1U << is->reg))
		return;
	if (is->effect < ARM64_LOAD)
		values->of[is->reg] = operand;
	else if (is->effect == ARM64_LOAD && operand.kind == VALUE_ADDRESS)
		values->of[is->reg] = (struct value){ VALUE_WORD, operand.number };
}

void arm64_list_references(struct cursor code, uint64_t start, struct references *references)
{
	struct values values = { 0 };

	while (cursor_left(&code) >= ARM64_SIZE) {
		uint64_t address = start + code.at;
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));
		struct value operand = operand_of(&values, &is, address);
		uint64_t target = address + (uint64_t)is.value;

		if (is.effect == ARM64_CALL)
			vec_push(references, { REFERS_BY_CALL, target });
		else if ((is.effect == ARM64_JUMP || is.effect == ARM64_BRANCH) && target - start >= code.size)
			vec_push(references, { is.effect == ARM64_JUMP ? REFERS_BY_JUMP : REFERS_BY_BRANCH, target });
		else if (arm64_reaches_memory(&is) && operand.kind == VALUE_ADDRESS)
			vec_push(references, { REFERS_TO_DATA, operand.number });
		else if (is.effect == ARM64_ADDRESS && operand.kind == VALUE_ADDRESS)
			vec_push(references, { REFERS_TO_ADDRESS, operand.number });
		else if (arm64_reaches_memory(&is) && is.base != ARM64_SP && is.base != ARM64_FP)
			vec_push(references, { REFERS_TO_FIELD, (uint64_t)is.value });
		follow(&values, &is, operand);
	}
}

/* Toolchains use descriptors here, which the linker may have turned into a word of the GOT, or into a constant. */
bool arm64_find_thread_local(struct cursor code, uint64_t start, struct thread_local *place)
{
	struct values values = { 0 };

	while (cursor_left(&code) >= ARM64_SIZE) {
		uint64_t address = start + code.at;
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));
		struct value operand = operand_of(&values, &is, address);

		if (operand.kind == VALUE_IN_THREAD && (is.effect == ARM64_LOAD || is.effect == ARM64_LOAD_INDEXED)) {
			*place = (struct thread_local){ operand.stated, (int32_t)operand.number,
							operand.stated ? TLS_STATED : TLS_FIXED };
			return true;
		}
		if (is.effect == ARM64_RETURN)
			break;
		follow(&values, &is, operand);
	}
	return false;
}

uint32_t arm64_measure_prologue(struct cursor code, uint32_t *length)
{
	uint32_t size = 0;

	while (cursor_left(&code) >= ARM64_SIZE) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		if (is.base == ARM64_SP)
			size -= (uint32_t)(is.effect == ARM64_ADDRESS && is.reg == ARM64_SP ? is.value : is.step);
		if (is.effect >= ARM64_STOP && is.effect <= ARM64_CALL_INDIRECT)
			break;
	}
	*length = (uint32_t)code.at;
	return size;
}
