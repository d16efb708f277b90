#include "arch/arm64/decode.h"

#define NOP 0xd503201fU

static uint32_t bits(uint32_t word, int low, int count)
{
	return word >> low & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t word, int low, int count)
{
	return (int64_t)(bits(word, low, count) ^ 1U << (count - 1)) - (1LL << (count - 1));
}

static uint8_t or_zero(uint32_t word, int low)
{
	return bits(word, low, 5) == 31 ? ARM64_ZERO : (uint8_t)bits(word, low, 5);
}

static uint8_t or_sp(uint32_t word, int low)
{
	return (uint8_t)bits(word, low, 5);
}

static struct arm64_instruction plain(enum arm64_effect effect, uint8_t reg, int64_t value)
{
	return (struct arm64_instruction){ value, .effect = effect, reg, ARM64_OTHER, ARM64_OTHER };
}

static struct arm64_instruction assigning(enum arm64_effect effect, uint8_t reg, uint8_t base, int64_t value)
{
	return (struct arm64_instruction){ value, ARM64_BIT(reg), .effect = effect, reg, ARM64_OTHER, base };
}

static struct arm64_instruction writing(uint8_t reg)
{
	return assigning(ARM64_NONE, reg, ARM64_OTHER, 0);
}

static struct arm64_instruction decode_move(uint32_t word)
{
	enum { INVERTED, KEEPING = 3 };
	uint32_t shift = bits(word, 21, 2) * 16;
	uint64_t value = (uint64_t)bits(word, 5, 16) << shift;
	struct arm64_instruction is = assigning(ARM64_INSERT, or_zero(word, 0), ARM64_OTHER, bits(word, 5, 16));

	is.second = (uint8_t)shift;
	if (bits(word, 29, 2) == KEEPING)
		return is;
	value = bits(word, 29, 2) == INVERTED ? ~value : value;
	return assigning(ARM64_CONSTANT, is.reg, ARM64_OTHER, (int64_t)(word >> 31 ? value : (uint32_t)value));
}

static struct arm64_instruction decode_with_immediate(uint32_t word)
{
	int64_t amount = (int64_t)bits(word, 10, 12) << 12 * bits(word, 22, 1);

	switch (bits(word, 23, 3)) {
	case 0:
	case 1:
		return assigning(word >> 31 ? ARM64_PAGE : ARM64_NONE, or_zero(word, 0), ARM64_OTHER,
				 (signed_bits(word, 5, 19) * 4 + bits(word, 29, 2)) * 4096);
	case 2:
		if (bits(word, 29, 1) || !(word >> 31))
			return writing(bits(word, 29, 1) ? or_zero(word, 0) : or_sp(word, 0));
		return assigning(ARM64_ADDRESS, or_sp(word, 0), or_sp(word, 5), bits(word, 30, 1) ? -amount : amount);
	case 4:
		if ((word & 0xfffffc00) == 0x927cec00)
			return assigning(ARM64_ALIGN, or_sp(word, 0), or_zero(word, 5), 0);
		return writing(bits(word, 29, 2) == 3 ? or_zero(word, 0) : or_sp(word, 0));
	case 5:
		return decode_move(word);
	default:
		return writing(or_zero(word, 0));
	}
}

static struct arm64_instruction decode_with_registers(uint32_t word)
{
	bool is_extended = (word & 0x3f200000) == 0x0b200000;
	uint8_t reg = is_extended ? or_sp(word, 0) : or_zero(word, 0);

	if ((word & 0x7fffffe0) == 0x2a1f03e0)
		return assigning(ARM64_CONSTANT, reg, ARM64_OTHER, 0);
	if ((word & 0xffe0ffe0) == 0xaa0003e0)
		return assigning(ARM64_ADDRESS, reg, or_zero(word, 16), 0);
	if ((word & 0xbfe0fc00) == 0x8b206000 || (word & 0xbfe0fc00) == 0x8b000000) {
		struct arm64_instruction is = assigning(ARM64_SUM, reg, is_extended ? or_sp(word, 5) : or_zero(word, 5),
							bits(word, 30, 1) ? -1 : 1);

		is.second = or_zero(word, 16);
		return is;
	}
	bool only_compares = bits(word, 21, 8) == 0xd2;

	return writing(only_compares ? ARM64_OTHER : reg);
}

static struct arm64_instruction decode_control(uint32_t word)
{
	if ((word & 0x7c000000) == 0x14000000)
		return plain(word >> 31 ? ARM64_CALL : ARM64_JUMP, ARM64_OTHER, signed_bits(word, 0, 26) * 4);
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		return plain(ARM64_BRANCH, ARM64_OTHER, signed_bits(word, 5, 19) * 4);
	if ((word & 0x7e000000) == 0x36000000)
		return plain(ARM64_BRANCH, ARM64_OTHER, signed_bits(word, 5, 14) * 4);
	/* The forms that authenticate their target differ in the bits that this leaves out. */
	switch (word & 0xfeff0000) {
	case 0xd61f0000:
		return plain(ARM64_JUMP_INDIRECT, or_zero(word, 5), 0);
	case 0xd63f0000:
		return plain(ARM64_CALL_INDIRECT, or_zero(word, 5), 0);
	case 0xd65f0000:
		return plain(ARM64_RETURN, bits(word, 11, 1) ? ARM64_LR : or_zero(word, 5), 0);
	}
	if ((word & 0xffe0001f) == 0xd4000001)
		return assigning(ARM64_SYSCALL, 0, ARM64_OTHER, 0);
	if ((word & 0xffc00000) != 0xd5000000)
		return plain(ARM64_STOP, ARM64_OTHER, 0);
	if ((word & 0xffffffe0) == 0xd53bd040)
		return assigning(ARM64_THREAD, or_zero(word, 0), ARM64_OTHER, 0);
	return word == NOP ? plain(ARM64_PADDING, ARM64_OTHER, 0)
			   : writing(bits(word, 21, 1) ? or_zero(word, 0) : ARM64_OTHER);
}

enum indexing { AFTER = 1, BEFORE = 3 };

static struct arm64_instruction access_of(uint32_t word, bool loads, bool is_word, int64_t offset, uint32_t indexing)
{
	bool is_vector = bits(word, 26, 1);
	enum arm64_effect effect = is_vector || !is_word ? ARM64_ACCESS : loads ? ARM64_LOAD : ARM64_STORE;
	struct arm64_instruction is =
		assigning(effect, or_zero(word, 0), or_sp(word, 5), indexing == AFTER ? 0 : offset);

	is.writes = loads && !is_vector ? is.writes : 0;
	is.step = (int16_t)(indexing == AFTER || indexing == BEFORE ? offset : 0);
	return is;
}

static struct arm64_instruction decode_pair(uint32_t word)
{
	int size = bits(word, 26, 1) ? 4 << (word >> 30) : word >> 31 ? 8 : 4;
	struct arm64_instruction is =
		access_of(word, bits(word, 22, 1), word >> 31, signed_bits(word, 15, 7) * size, bits(word, 23, 2));

	is.second = or_zero(word, 10);
	is.writes |= bits(word, 22, 1) && !bits(word, 26, 1) ? ARM64_BIT(is.second) : 0;
	return is;
}

static struct arm64_instruction decode_single(uint32_t word)
{
	uint32_t scale = bits(word, 26, 1) && bits(word, 23, 1) ? 4 : word >> 30, operation = bits(word, 22, 2);
	bool prefetches = scale == 3 && operation == 2;
	bool loads = operation && !prefetches, is_word = scale == 3 && !prefetches;

	if (bits(word, 24, 1))
		return access_of(word, loads, is_word, (int64_t)bits(word, 10, 12) << scale, 0);
	if (!bits(word, 21, 1))
		return access_of(word, loads, is_word, signed_bits(word, 12, 9), bits(word, 10, 2));
	bool is_indexed = bits(word, 10, 2) == 2; /* the others are atomics */
	struct arm64_instruction is = access_of(word, loads || !is_indexed, is_word, 0, 0);

	is.effect = is_indexed && is.effect == ARM64_LOAD ? ARM64_LOAD_INDEXED : ARM64_NONE;
	is.second = or_zero(word, 16);
	return is;
}

/* ld1 and st1 of whole registers, which then step the base, are how HotSpot saves vectors. */
static struct arm64_instruction decode_structures(uint32_t word)
{
	static const uint8_t counts[16] = { [2] = 4, [6] = 3, [7] = 1, [10] = 2 };
	int64_t size = (int64_t)counts[bits(word, 12, 4)] * (bits(word, 30, 1) ? 16 : 8);

	if (!bits(word, 23, 1))
		return access_of(word, false, false, 0, 0);
	return size && !bits(word, 24, 1) && bits(word, 16, 5) == 31 ? access_of(word, false, false, size, AFTER)
								     : writing(or_sp(word, 5));
}

static struct arm64_instruction decode_access(uint32_t word)
{
	if (bits(word, 28, 2) == 2)
		return decode_pair(word);
	if (bits(word, 28, 2) == 3)
		return decode_single(word);
	if (bits(word, 26, 1))
		return bits(word, 28, 1) ? writing(ARM64_OTHER) : decode_structures(word);
	if (bits(word, 28, 1))
		return writing(or_zero(word, 0));
	/* The exclusive and ordered ones. Registers that a form does not use are given as 31. */
	struct arm64_instruction is = writing(or_zero(word, 16));

	is.writes |= bits(word, 22, 1) ? ARM64_BIT(or_zero(word, 0)) | ARM64_BIT(or_zero(word, 10)) : 0;
	return is;
}

/* Few of these have a general register for their result: conversions, moves out of a vector, and addvl. */
static struct arm64_instruction decode_vector(uint32_t word)
{
	bool converts = (word & 0x5f20fc00) == 0x1e200000 && !(0x8c >> bits(word, 16, 3) & 1);

	if ((word & 0xffa0f800) == 0x04205000)
		return writing(or_sp(word, 0));
	return writing(converts || (word & 0xbfe0ec00) == 0x0e002c00 ? or_zero(word, 0) : ARM64_OTHER);
}

struct arm64_instruction arm64_decode(uint32_t word)
{
	uint32_t group = bits(word, 25, 4);

	if ((group & 0xe) == 0x8)
		return decode_with_immediate(word);
	if ((group & 0xe) == 0xa)
		return decode_control(word);
	if ((group & 0x5) == 0x4)
		return decode_access(word);
	if ((group & 0x7) == 0x5)
		return decode_with_registers(word);
	if ((group & 0x7) == 0x7 || group == 0x2 || (!group && word >> 31))
		return decode_vector(word);
	return plain(ARM64_STOP, ARM64_OTHER, 0);
}
