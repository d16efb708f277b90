#include "arch/x86_64/decode.h"

#include <sys/param.h>

#define MAX_LENGTH 15

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* What follows each opcode, in rows of 16. '.' is nothing and 'm' a ModRM operand. Immediates are 'b' for a byte, 'w'
 * for 2, 'e' for 3, 'd' for 4, 'q' for 8, 'z' for 2 or 4 and 'v' for 2, 4 or 8; in capitals they follow a ModRM
 * operand. 'p' is a prefix, 'r' is REX, 'V' begins VEX or EVEX, and 'x' is a trap or invalid. */
/* clang-format off */
static const char one_byte[] =
	"mmmmbzxxmmmmbzx." "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
	"rrrrrrrrrrrrrrrr" "................" "xxVmppppzZbB...." "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "..........x....." "qqqq....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.VVBZe.xxxbxx" "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "pxppx.mm......mm";
static const char after_0f[] =
	"mmmmx.....xxxm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.mxBxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx";
/* clang-format on */

_Static_assert(sizeof(one_byte) == 257 && sizeof(after_0f) == 257, "one letter for each opcode");

struct parts {
	unsigned opcode; /* 0x0fNN after an escape; VECTOR for VEX and EVEX */
	uint8_t rex;
	bool short_operand, in_memory;
	uint8_t reg, base; /* `base` is the register itself unless `in_memory` */
	int32_t displacement, immediate;
};

#define VECTOR 0xffff

static int32_t read_signed(struct cursor *code, size_t size)
{
	uint64_t value = cursor_uint(code, size);

	return size == 1 ? (int32_t)(value ^ 0x80) - 0x80 : (int32_t)value;
}

static void read_modrm(struct cursor *code, struct parts *parts)
{
	uint8_t modrm = cursor_u8(code), mode = modrm >> 6, base = modrm & 7;
	bool has_sib = mode != 3 && base == X86_SP, indexed = false;

	parts->reg = (modrm >> 3 & 7) | (parts->rex & REX_R ? 8 : 0);
	parts->in_memory = mode != 3;
	if (has_sib) {
		uint8_t sib = cursor_u8(code);

		indexed = (sib >> 3 & 7) != X86_SP || parts->rex & REX_X;
		base = sib & 7;
	}
	bool no_base = mode == 0 && base == X86_BP;

	if (no_base)
		parts->base = has_sib ? X86_OTHER : X86_RIP;
	else
		parts->base = indexed ? X86_OTHER : base | (parts->rex & REX_B ? 8 : 0);
	if (no_base || mode == 1 || mode == 2)
		parts->displacement = read_signed(code, mode == 1 ? 1 : 4);
}

static char read_vector_opcode(struct cursor *code, uint8_t first)
{
	uint8_t map = cursor_u8(code) & 7;

	cursor_take(code, first == 0xc5 ? 0 : first == 0xc4 ? 1 : 2);
	uint8_t opcode = cursor_u8(code);

	if (first == 0xc5 || map == 1)
		return strchr(".B", after_0f[opcode]) ? after_0f[opcode] : (char)'m';
	return (char)(map == 3 ? 'B' : 'm');
}

/* Returns the opcode's letter. */
static char read_opcode(struct cursor *code, struct parts *parts)
{
	uint8_t byte = cursor_u8(code);

	for (; one_byte[byte] == 'p' || one_byte[byte] == 'r'; byte = cursor_u8(code)) {
		parts->rex = one_byte[byte] == 'r' ? byte : 0;
		parts->short_operand |= byte == 0x66;
	}
	if (one_byte[byte] == 'V') {
		parts->opcode = VECTOR;
		return read_vector_opcode(code, byte);
	}
	parts->opcode = byte;
	if (byte != 0x0f)
		return one_byte[byte];
	byte = cursor_u8(code);
	parts->opcode = 0x0f00 | byte;
	if (byte == 0x38 || byte == 0x3a)
		cursor_u8(code);
	return after_0f[byte];
}

static size_t immediate_size(char letter, const struct parts *parts)
{
	size_t full = parts->short_operand && !(parts->rex & REX_W) ? 2 : 4;

	/* Of the instructions that share these two opcodes, only `test` has an immediate. */
	if ((parts->opcode == 0xf6 || parts->opcode == 0xf7) && (parts->reg & 7) < 2)
		return parts->opcode == 0xf6 ? 1 : full;
	switch (letter) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'q':
		return 8;
	case 'z':
	case 'Z':
		return full;
	case 'v':
		return parts->rex & REX_W ? 8 : full;
	default:
		return 0;
	}
}

static struct x86_instruction effect(enum x86_effect kind, uint8_t reg, uint8_t base, int32_t value)
{
	return (struct x86_instruction){ .effect = kind, .reg = reg, .base = base, .value = value };
}

static struct x86_instruction plain(enum x86_effect kind)
{
	return effect(kind, X86_OTHER, X86_OTHER, 0);
}

/* Instructions on 64-bit operands. */
static struct x86_instruction classify_wide(const struct parts *parts)
{
	unsigned opcode = parts->opcode, operation = parts->reg & 7;
	bool to_sp = !parts->in_memory && parts->base == X86_SP, arithmetic = opcode == 0x81 || opcode == 0x83;

	if (opcode == 0x8d || opcode == 0x8b)
		return effect(opcode == 0x8b && parts->in_memory ? X86_LOAD : X86_ADDRESS, parts->reg, parts->base,
			      parts->displacement);
	if (opcode == 0x89)
		return parts->in_memory ? effect(X86_STORE, parts->reg, parts->base, parts->displacement)
					: effect(X86_ADDRESS, parts->base, parts->reg, 0);
	if (arithmetic && to_sp && (operation == 0 || operation == 5) && parts->immediate != INT32_MIN)
		return effect(X86_ADDRESS, X86_SP, X86_SP, operation ? -parts->immediate : parts->immediate);

	/* Arithmetic other than cmp, then xchg and cmov. */
	bool writes_base = (arithmetic && operation != 7) || (opcode < 0x38 && (opcode & 7) == 1) || opcode == 0x87;
	bool writes_reg = (opcode < 0x38 && (opcode & 7) == 3) || opcode == 0x87 || (opcode & ~15U) == 0x0f40;

	return plain((writes_base && to_sp) || (writes_reg && parts->reg == X86_SP) ? X86_SET_SP : X86_NONE);
}

static struct x86_instruction classify_indirect(const struct parts *parts)
{
	static const uint8_t effects[8] = { [2] = X86_CALL_INDIRECT, [3] = X86_STOP, [4] = X86_JUMP_INDIRECT,
					    [5] = X86_STOP,	     [6] = X86_PUSH, [7] = X86_STOP };

	return effect(effects[parts->reg & 7], X86_OTHER, parts->in_memory ? parts->base : X86_OTHER, 0);
}

static struct x86_instruction classify(const struct parts *parts)
{
	unsigned opcode = parts->opcode;

	switch (opcode) {
	case 0x50 ... 0x5f:
		return effect(opcode < 0x58 ? X86_PUSH : X86_POP, (opcode & 7) | (parts->rex & REX_B ? 8 : 0),
			      X86_OTHER, 0);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return plain(X86_PUSH);
	case 0x8f:
	case 0x9d:
		return plain(X86_POP);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x0f80 ... 0x0f8f:
		return effect(X86_BRANCH, X86_OTHER, X86_OTHER, parts->immediate);
	case 0xe9:
	case 0xeb:
		return effect(X86_JUMP, X86_OTHER, X86_OTHER, parts->immediate);
	case 0xe8:
		return plain(X86_CALL);
	case 0xc2:
	case 0xc3:
		return plain(X86_RETURN);
	case 0x90:
	case 0x0f1f:
		return plain(X86_PADDING);
	case 0xc8:
		return plain(X86_SET_SP);
	case 0xc9:
		return plain(X86_LEAVE);
	case 0x0f05:
		return plain(X86_SYSCALL);
	case 0xff:
		return classify_indirect(parts);
	default:
		return parts->rex & REX_W ? classify_wide(parts) : plain(X86_NONE);
	}
}

struct x86_instruction x86_decode(struct cursor *code)
{
	struct cursor rest = *code, bytes = cursor_split(&rest, MIN(cursor_left(code), MAX_LENGTH));
	struct parts parts = { .reg = X86_OTHER, .base = X86_OTHER };
	char letter = read_opcode(&bytes, &parts);

	if (letter == 'm' || letter == 'B' || letter == 'Z')
		read_modrm(&bytes, &parts);
	parts.immediate = read_signed(&bytes, immediate_size(letter, &parts));
	struct x86_instruction instruction = bytes.failed || letter == 'x' ? plain(X86_STOP) : classify(&parts);

	instruction.length = bytes.failed ? 1 : (uint8_t)bytes.at;
	cursor_take(code, instruction.length);
	return instruction;
}
