#include "arch/arm64/native/idioms.h"

#include "arch/arm64/decode.h"
#include "unwind/rows.h"

#define CLONE 220
#define CLONE3 435
#define COMPARE_X0_WITH_0 0xf100001fU
#define SET_SIGNAL_RETURN 0xd2801168U /* mov x8, #139 */
#define SYSTEM_CALL 0xd4000001U
#define MOVE_X19_TO_X0 0xaa1303e0U
#define CONTEXT_RETURN_ADDRESS 792 /* of `ra` in libgcc's struct _Unwind_Context */
#define DATA_SAMPLE 1000
#define MIN_GENERATED 16
#define V8_ROOT_REGISTER 26

/* fork and vfork make the same call, but go on to test for an error. */
bool arm64_is_clone(int32_t number, uint32_t next)
{
	return (number == CLONE || number == CLONE3) &&
	       (next == COMPARE_X0_WITH_0 || (next & 0xfe00001f) == 0xb4000000);
}

/* b.eq or cbz. */
bool arm64_branches_on_zero(uint32_t word)
{
	return (word & 0xff00001f) == 0x54000000 || word >> 24 == 0xb4;
}

bool arm64_is_signal_return(uint32_t first, uint32_t second)
{
	return first == SET_SIGNAL_RETURN && second == SYSTEM_CALL;
}

/* An entry point clears x30, or calls without saving it. A library's may merely be the start of its code. */
uint32_t arm64_entry_size(struct cursor code, uint32_t *callee)
{
	bool is_entry = false;

	while (cursor_left(&code) >= ARM64_SIZE) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		if (is.effect == ARM64_RETURN || arm64_stores(&is, ARM64_LR))
			return 0;
		if (is.effect == ARM64_CALL && !*callee)
			*callee = (uint32_t)(code.at - ARM64_SIZE + (uint64_t)is.value);
		is_entry |= arm64_calls(&is) || (is.effect == ARM64_CONSTANT && is.reg == ARM64_LR);
		if (!arm64_falls_through(&is))
			break;
	}
	return is_entry ? (uint32_t)code.at : 0;
}

/* Nearly a fifth of all words are in no group of instructions. Zeros and traps also pad code. */
bool arm64_is_data(struct cursor code)
{
	int invalid = 0;

	for (int i = 0; i < DATA_SAMPLE && cursor_left(&code) >= ARM64_SIZE; i++) {
		uint32_t word = cursor_u32(&code);

		invalid += word && word >> 24 != 0xd4 && word != 0xcccccccc && arm64_decode(word).effect == ARM64_STOP;
	}
	return invalid > DATA_SAMPLE / 10;
}

/* V8's built-ins load x16 and x17 from its table of roots. A compiler of C uses those two last of all. */
bool arm64_is_generated(struct cursor code)
{
	int count = 0;

	while (count < MIN_GENERATED && cursor_left(&code) >= ARM64_SIZE) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&code));

		count += is.effect == ARM64_LOAD && is.base == V8_ROOT_REGISTER && is.reg / 2 == 8 &&
			 is.second == ARM64_OTHER;
	}
	return count == MIN_GENERATED;
}

/* glibc's: cbz x19; mov x0, x19; bl setcontext, after a nop or a landing pad in some builds. */
bool arm64_starts_context(struct cursor code)
{
	uint32_t word = cursor_u32(&code);

	if (word >> 12 == 0xd5032)
		word = cursor_u32(&code);
	return (word & 0xff00001f) == 0xb4000013 && cursor_u32(&code) == MOVE_X19_TO_X0 &&
	       arm64_decode(cursor_u32(&code)).effect == ARM64_CALL;
}

static const struct unwind_rule rewriting = { .kind = RULE_REWRITING };

static void put_range(struct row_writer *writer, uint32_t from, uint32_t until, const struct unwind_rule *rule)
{
	rows_put(writer, from, rule);
	rows_put_gap(writer, until);
}

/* The first argument of the first call is a context in the frame, which goes on telling where that was called from. */
static struct unwind_rule throwing_rule(struct cursor function)
{
	int64_t from_cfa[ARM64_OTHER + 1] = { 0 };

	while (cursor_left(&function) >= ARM64_SIZE) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&function));

		if (arm64_calls(&is))
			break;
		if (is.effect == ARM64_ADDRESS)
			from_cfa[is.reg] = from_cfa[is.base] + is.value;
	}
	if (from_cfa[0] >= -CONTEXT_RETURN_ADDRESS || from_cfa[0] < from_cfa[ARM64_SP] ||
	    from_cfa[ARM64_SP] < INT16_MIN)
		return rewriting;
	return (struct unwind_rule){ .kind = RULE_THROWING,
				     .cfa_register = UNWIND_SP,
				     .cfa_offset = (int32_t)-from_cfa[ARM64_SP],
				     .return_offset = (int32_t)from_cfa[0] + CONTEXT_RETURN_ADDRESS,
				     .bp_offset = RULE_LOST };
}

/* libgcc overwrites its own frame record with the handler's, in the last call but one before it stores the handler's
 * address there. Its epilogue, which may lie elsewhere, ends by adding a register to sp. */
static void mark_throw(struct cursor function, uint32_t start, struct row_writer *writer)
{
	const struct unwind_rule throwing = throwing_rule(function);
	uint32_t calls[2] = { 0 }, epilogue = 0, from = 0;

	while (cursor_left(&function) >= ARM64_SIZE) {
		uint32_t offset = start + (uint32_t)function.at;
		struct arm64_instruction is = arm64_decode(cursor_u32(&function));

		if (arm64_calls(&is)) {
			calls[0] = calls[1];
			calls[1] = offset;
		}
		if (is.effect == ARM64_LOAD && is.second == ARM64_LR)
			epilogue = offset;
		if (!from && is.effect == ARM64_STORE && is.base == ARM64_FP && is.value == 8)
			from = calls[0];
		else if (!from && is.effect == ARM64_SUM && is.reg == ARM64_SP && is.value == 1)
			from = epilogue;
		if (from && !arm64_falls_through(&is)) {
			put_range(writer, from, offset + ARM64_SIZE, &throwing);
			from = 0;
		}
	}
}

/* A switch of context has begun once it sets x29, x30 or sp. */
static void mark_switch(struct cursor function, uint32_t start, struct row_writer *writer)
{
	while (cursor_left(&function) >= ARM64_SIZE) {
		struct arm64_instruction is = arm64_decode(cursor_u32(&function));

		if (is.writes >> ARM64_FP && is.base != ARM64_SP) {
			put_range(writer, start + (uint32_t)function.at, start + (uint32_t)function.size, &rewriting);
			return;
		}
	}
}

void arm64_mark_rewriting(struct cursor function, uint32_t start, bool throws, struct row_writer *writer)
{
	if (throws)
		mark_throw(function, start, writer);
	else
		mark_switch(function, start, writer);
}
