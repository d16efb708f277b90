#include "arch/arm64/jumps.h"

#include "arch/arm64/decode.h"

#include <sys/param.h>

#define BTI_CALL 0xd503245fU

/* A stub is [bti c;] adrp x16; ldr x17, [x16, SLOT]; add x16; [autia1716;] br x17, with nops up to 16 or 24 bytes. The
 * first of a table, which enters the loader, has a slot that no relocation names. */
struct stub arm64_decode_stub(struct cursor table, uint64_t start, uint64_t address)
{
	struct stub stub = { STUB_UNKNOWN };
	uint64_t page = 0;

	while (cursor_left(&table) >= ARM64_SIZE) {
		uint64_t at = start + table.at;
		struct arm64_instruction is = arm64_decode(cursor_u32(&table));

		if (is.effect == ARM64_PAGE && is.reg == 16) {
			page = (at & -4096ULL) + (uint64_t)is.value;
		} else if (is.effect == ARM64_LOAD && is.base == 16 && page) {
			stub = (struct stub){ STUB_BY_SLOT, page + (uint64_t)is.value };
		} else if (is.effect == ARM64_JUMP_INDIRECT) {
			if (at + ARM64_SIZE > address)
				return stub;
			stub.kind = STUB_UNKNOWN;
			page = 0;
		}
	}
	return (struct stub){ STUB_UNKNOWN };
}

bool arm64_decode_jump(struct cursor code, uint64_t start, uint64_t *target)
{
	uint32_t word = cursor_u32(&code);

	if (word == BTI_CALL)
		word = cursor_u32(&code);
	struct arm64_instruction is = arm64_decode(word);

	*target = start + code.at - ARM64_SIZE + (uint64_t)is.value;
	return !code.failed && is.effect == ARM64_JUMP;
}

/* Only linkers' stubs jump by x17. */
struct branch arm64_decode_branch(struct cursor *code, uint64_t start)
{
	struct arm64_instruction is = arm64_decode(cursor_u32(code));

	switch (is.effect) {
	case ARM64_STOP:
		return (struct branch){ code->failed ? BRANCH_UNKNOWN : BRANCH_ELSEWHERE };
	case ARM64_RETURN:
		return (struct branch){ BRANCH_RETURN };
	case ARM64_JUMP:
		return (struct branch){ BRANCH_ALWAYS, start + (uint64_t)is.value };
	case ARM64_BRANCH:
		return (struct branch){ BRANCH_SOMETIMES, start + (uint64_t)is.value };
	case ARM64_JUMP_INDIRECT:
		return (struct branch){ is.reg == 17 ? BRANCH_BY_SLOT : BRANCH_ELSEWHERE };
	default:
		return (struct branch){ BRANCH_NONE };
	}
}

uint32_t arm64_function_size(struct cursor code)
{
	int64_t furthest = 0;

	while (cursor_left(&code) >= ARM64_SIZE) {
		int64_t at = (int64_t)code.at;
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		if (is.effect == ARM64_BRANCH && at + is.value < (int64_t)code.size)
			furthest = MAX(furthest, at + is.value);
		if ((!arm64_falls_through(&is) || arm64_calls(&is)) && furthest <= at)
			break;
	}
	return (uint32_t)code.at;
}
