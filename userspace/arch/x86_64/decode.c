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

/* The general registers that each opcode may write. 'r' is the ModRM byte's register and 'm' its other operand, 'b' is
 * both, 'o' is the one in the opcode, and 's' is any of ax, cx, dx, si and di. In capitals they are bytes. 'g' depends
 * on more than the opcode, and '.' is none. */
static const char one_byte_writes[] =
	"MmRrss..MmRrss.." "MmRrss..MmRrss.." "MmRrss..MmRrss.." "MmRrss.........."
	"................" "........oooooooo" "...r.....r.rssss" "................"
	"gg.g..BbMmRrmr.m" ".gggggggss.....s" "ss..ssss..ssssss" "OOOOOOOOoooooooo"
	"Mm....Mm........" "MmMm...s.......s" "sss.ss......ss.." "......gg......gg";
static const char after_0f_writes[] =
	"msrr.g.........." "..............g." "............rr.." ".sss....g.g....."
	"rrrrrrrrrrrrrrrr" "r..............." "................" "........rr....g."
	"................" "MMMMMMMMMMMMMMMM" "..g.mm.....mmmgr" "ggrmrrrrr.gmrrrr"
	"Bb...r.goooooooo" ".......r........" "................" "................";
/* clang-format on */

_Static_assert(sizeof(one_byte) == 257 && sizeof(after_0f) == 257 && sizeof(one_byte_writes) == 257 &&
		       sizeof(after_0f_writes) == 257,
	       "one letter for each opcode");

struct parts {
	unsigned opcode; /* 0x0fNN after an escape; VECTOR for VEX and EVEX */
	uint8_t map, last; /* which escape, from 1 for 0x0f, and the byte after it */
	uint8_t rex, third; /* VEX has one more register */
	bool short_operand, repeats, in_memory;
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

/* These prefixes hold REX's bits and the third register inverted. */
static char read_vector_opcode(struct cursor *code, uint8_t first, struct parts *parts)
{
	uint8_t second = cursor_u8(code), third = first == 0xc5 ? second : cursor_u8(code);

	cursor_take(code, first == 0x62);
	parts->rex = 0x40 | (~second >> 5 & (first == 0xc5 ? REX_R : REX_R | REX_X | REX_B));
	parts->map = first == 0xc5 ? 1 : second & 7;
	parts->third = ~third >> 3 & 15;
	parts->repeats = (third & 3) == 2;
	parts->last = cursor_u8(code);
	if (parts->map == 1)
		return strchr(".B", after_0f[parts->last]) ? after_0f[parts->last] : (char)'m';
	return (char)(parts->map == 3 ? 'B' : 'm');
}

/* Returns the opcode's letter. */
static char read_opcode(struct cursor *code, struct parts *parts)
{
	uint8_t byte = cursor_u8(code);

	for (; one_byte[byte] == 'p' || one_byte[byte] == 'r'; byte = cursor_u8(code)) {
		parts->rex = one_byte[byte] == 'r' ? byte : 0;
		parts->short_operand |= byte == 0x66;
		parts->repeats |= byte == 0xf3;
	}
	if (one_byte[byte] == 'V') {
		parts->opcode = VECTOR;
		return read_vector_opcode(code, byte, parts);
	}
	parts->opcode = parts->last = byte;
	if (byte != 0x0f)
		return one_byte[byte];
	byte = cursor_u8(code);
	parts->opcode = 0x0f00 | byte;
	parts->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
	parts->last = parts->map == 1 ? byte : cursor_u8(code);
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
	bool arithmetic = opcode == 0x81 || opcode == 0x83;

	if (opcode == 0x8d || opcode == 0x8b)
		return effect(opcode == 0x8b && parts->in_memory ? X86_LOAD : X86_ADDRESS, parts->reg, parts->base,
			      parts->displacement);
	if (opcode == 0x89)
		return parts->in_memory ? effect(X86_STORE, parts->reg, parts->base, parts->displacement)
					: effect(X86_ADDRESS, parts->base, parts->reg, 0);
	if (arithmetic && !parts->in_memory && (operation == 0 || operation == 5) && parts->immediate != INT32_MIN)
		return effect(X86_ADDRESS, parts->base, parts->base, operation ? -parts->immediate : parts->immediate);
	return plain(X86_NONE);
}

static struct x86_instruction classify_indirect(const struct parts *parts)
{
	static const uint8_t effects[8] = { [2] = X86_CALL_INDIRECT, [3] = X86_STOP, [4] = X86_JUMP_INDIRECT,
					    [5] = X86_STOP,	     [6] = X86_PUSH, [7] = X86_STOP };

	if (parts->in_memory)
		return effect(effects[parts->reg & 7], X86_OTHER, parts->base, 0);
	return effect(effects[parts->reg & 7], parts->base, X86_OTHER, 0);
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
		return effect(X86_CALL, X86_OTHER, X86_OTHER, parts->immediate);
	case 0xc2:
	case 0xc3:
		return plain(X86_RETURN);
	case 0x90:
	case 0x0f1f:
		return plain(opcode == 0x90 && (parts->rex & REX_B || parts->repeats) ? X86_NONE : X86_PADDING);
	case 0x31:
	case 0x33:
		return parts->in_memory || parts->reg != parts->base ? plain(X86_NONE)
								     : effect(X86_CONSTANT, parts->reg, X86_OTHER, 0);
	case 0xb0:
	case 0xb8 ... 0xbf:
		return effect(X86_CONSTANT, (opcode & 7) | (parts->rex & REX_B ? 8 : 0), X86_OTHER, parts->immediate);
	case 0xc7:
		return parts->in_memory ? plain(X86_NONE)
					: effect(X86_CONSTANT, parts->base, X86_OTHER, parts->immediate);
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

#define SCRATCH (X86_BIT(X86_AX) | X86_BIT(X86_CX) | X86_BIT(X86_DX) | X86_BIT(X86_SI) | X86_BIT(X86_DI))

/* Without REX, the bytes 4 to 7 are the second ones of the first four registers. */
static uint16_t bit_of(const struct parts *parts, uint8_t reg, bool is_byte)
{
	return reg >= X86_RIP ? 0 : X86_BIT(is_byte && !parts->rex ? reg & 3 : reg);
}

static uint16_t in_modrm(const struct parts *parts, bool is_byte)
{
	return parts->in_memory ? 0 : bit_of(parts, parts->base, is_byte);
}

/* The opcodes whose letter is 'g'. */
static uint16_t written_by_group(const struct parts *parts)
{
	unsigned operation = parts->reg & 7, opcode = parts->map ? 0x0f00 | parts->last : parts->last;
	uint16_t operand = in_modrm(parts, opcode == 0x80 || opcode == 0xf6 || opcode == 0xfe || opcode == 0x0fb0);

	switch (opcode) {
	case 0x80 ... 0x83: /* all but cmp */
		return operation == 7 ? 0 : operand;
	case 0x91 ... 0x97:
		return X86_BIT(X86_AX) | X86_BIT((opcode & 7) | (parts->rex & REX_B ? 8 : 0));
	case 0xf6 ... 0xf7: /* test, not, neg, mul and div */
		return operation < 2 ? 0 : operation < 4 ? operand : X86_BIT(X86_AX) | X86_BIT(X86_DX);
	case 0xfe ... 0xff:
		return operation < 2 ? operand : 0;
	case 0x0f05:
		return X86_BIT(X86_AX) | X86_BIT(X86_CX) | X86_BIT(X86_R11);
	case 0x0f1e: /* rdssp, unlike endbr64 */
		return operation == 1 ? operand : 0;
	case 0x0f7e: /* with the prefix, it moves between vectors */
		return parts->repeats ? 0 : operand;
	case 0x0fa2:
		return SCRATCH | X86_BIT(X86_BX);
	case 0x0fae: /* rdfsbase and rdgsbase */
		return operation < 2 ? operand : 0;
	case 0x0fba: /* all but bt */
		return operation == 4 ? 0 : operand;
	default: /* cmpxchg and rdrand */
		return operand | X86_BIT(X86_AX) | X86_BIT(X86_DX);
	}
}

/* Most of these two maps work on vectors. The rest are movbe, crc32, adx, BMI, the extractions and pcmpistri. */
static uint16_t written_by_long_opcode(const struct parts *parts)
{
	bool has_third = parts->opcode == VECTOR && (parts->last == 0xf3 || parts->last == 0xf6);

	if (parts->last >= 0xf0)
		return (has_third ? bit_of(parts, parts->third, false) : 0) |
		       (parts->last == 0xf3 ? 0 : bit_of(parts, parts->reg, false));
	if (parts->map == 3 && parts->last >= 0x14 && parts->last <= 0x17)
		return in_modrm(parts, false);
	return parts->map == 3 && (parts->last & ~3) == 0x60 ? X86_BIT(X86_CX) : 0;
}

static uint16_t written_by(const struct parts *parts)
{
	if (parts->map > 1)
		return written_by_long_opcode(parts);
	char letter = (parts->map ? after_0f_writes : one_byte_writes)[parts->last];

	/* With VEX, these are operations on masks, of which kmov alone has a general register as its target. */
	if (parts->opcode == VECTOR && (parts->last >> 4 == 4 || parts->last >> 4 == 9))
		letter = parts->last == 0x93 ? 'r' : '.';
	bool is_byte = letter < 'a';

	switch (letter | 0x20) {
	case 'r':
		return bit_of(parts, parts->reg, is_byte);
	case 'm':
		return in_modrm(parts, is_byte);
	case 'b':
		return bit_of(parts, parts->reg, is_byte) | in_modrm(parts, is_byte);
	case 'o':
		return bit_of(parts, (parts->last & 7) | (parts->rex & REX_B ? 8 : 0), is_byte);
	case 's':
		return SCRATCH;
	case 'g':
		return written_by_group(parts);
	default:
		return 0;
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

	instruction.writes = instruction.effect == X86_STOP ? 0 : written_by(&parts);
	if (instruction.writes & X86_BIT(X86_SP) && instruction.effect != X86_ADDRESS && instruction.effect != X86_LOAD)
		instruction.effect = X86_SET_SP;
	instruction.length = bytes.failed ? 1 : (uint8_t)bytes.at;
	cursor_take(code, instruction.length);
	return instruction;
}

uint8_t x86_memory_operand(struct cursor code, int32_t *displacement)
{
	struct parts parts = { 0 };
	char letter = read_opcode(&code, &parts);

	if (letter == 'm' || letter == 'B' || letter == 'Z')
		read_modrm(&code, &parts);
	*displacement = parts.displacement;
	return parts.in_memory ? parts.base : X86_OTHER;
}
