#include "arch/x86_64/jumps.h"

#include "arch/x86_64/decode.h"

#include <sys/param.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP "\xe9"
#define PUSH "\x68"
#define LOAD_R11 "\x4c\x8b\x1d"
#define MOVE_TO_R11 "\x41\xbb"
#define UD2 "\x0f\x0b"
#define INT3 "\xcc"
#define HLT "\xf4"
#define STUB_SIZE 16
#define SHORT_STUB_SIZE 8

static bool accept_bytes(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && memcmp(code->data + code->at, bytes, size) == 0 && cursor_take(code, size);
}

static uint64_t read_relative(struct cursor *code, uint64_t start)
{
	int32_t distance = (int32_t)cursor_u32(code);

	return start + code->at + (uint64_t)(int64_t)distance;
}

/* The first entry of a table, which enters the loader, starts with a push from memory and so matches nothing here. */
struct stub x86_decode_stub(struct cursor table, uint64_t start, uint64_t address)
{
	cursor_seek(&table, (address - start) / STUB_SIZE * STUB_SIZE);
	start += table.at;
	struct cursor code = cursor_split(&table, MIN(cursor_left(&table), STUB_SIZE));
	struct cursor second = code;
	struct stub stub = { STUB_UNKNOWN };

	cursor_seek(&second, SHORT_STUB_SIZE);
	accept_bytes(&second, BND);
	if (address - start >= SHORT_STUB_SIZE && accept_bytes(&second, JUMP_THROUGH_SLOT)) {
		struct cursor first = code;

		accept_bytes(&first, BND);
		if (accept_bytes(&first, JUMP_THROUGH_SLOT))
			cursor_seek(&code, SHORT_STUB_SIZE);
	}
	accept_bytes(&code, ENDBR64);
	if (accept_bytes(&code, MOVE_TO_R11))
		cursor_u32(&code);
	accept_bytes(&code, BND);
	/* lld's retpolines load the slot into r11. Their second half starts with the last byte of a jump backwards. */
	if (cursor_left(&code) > 1 && code.data[code.at] == 0xff && code.data[code.at + 1] == (uint8_t)*PUSH)
		cursor_u8(&code);
	if (accept_bytes(&code, JUMP_THROUGH_SLOT) || accept_bytes(&code, LOAD_R11))
		stub = (struct stub){ STUB_BY_SLOT, read_relative(&code, start) };
	else if (accept_bytes(&code, PUSH))
		stub = (struct stub){ STUB_BY_INDEX, cursor_u32(&code) };
	return code.failed ? (struct stub){ STUB_UNKNOWN } : stub;
}

bool x86_decode_jump(struct cursor code, uint64_t start, uint64_t *target)
{
	accept_bytes(&code, ENDBR64);
	if (!accept_bytes(&code, JUMP))
		return false;
	*target = read_relative(&code, start);
	return !code.failed;
}

struct branch x86_decode_branch(struct cursor *code, uint64_t start)
{
	if (accept_bytes(code, UD2) || accept_bytes(code, INT3) || accept_bytes(code, HLT))
		return (struct branch){ BRANCH_ELSEWHERE };
	struct x86_instruction is = x86_decode(code);
	uint64_t target = start + is.length + (uint64_t)is.value;

	switch (is.effect) {
	case X86_STOP:
		return (struct branch){ BRANCH_UNKNOWN };
	case X86_RETURN:
		return (struct branch){ BRANCH_RETURN };
	case X86_JUMP:
		return (struct branch){ BRANCH_ALWAYS, target };
	case X86_BRANCH:
		return (struct branch){ BRANCH_SOMETIMES, target };
	case X86_JUMP_INDIRECT:
		return (struct branch){ is.base == X86_RIP ? BRANCH_BY_SLOT : BRANCH_ELSEWHERE };
	default:
		return (struct branch){ BRANCH_NONE };
	}
}
