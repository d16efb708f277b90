#include "unwind/walk.h"

struct stack_reader {
	const struct stack_copy *copy;
};

static bool page_was_copied(const struct stack_copy *copy, uint64_t offset)
{
	uint64_t page = offset / STACK_COPY_PAGE;

	return !copy->unreadable || !(copy->unreadable[page / 64] >> (page % 64) & 1);
}

static bool read_piece(const struct stack_copy *copy, uint64_t address, __u64 *value)
{
	struct copy_piece piece;

	for (size_t at = 0; at < copy->pieces_size; at += sizeof(piece) + piece.size) {
		const char *start = (const char *)copy->bytes + copy->size + at;

		memcpy(&piece, start, sizeof(piece));
		if (piece.size < sizeof(*value) || address - piece.address > piece.size - sizeof(*value))
			continue;
		memcpy(value, start + sizeof(piece) + (address - piece.address), sizeof(*value));
		return true;
	}
	return false;
}

bool walk_read_copy(const struct stack_copy *copy, uint64_t address, __u64 *value)
{
	uint64_t offset = address - copy->base;

	if (offset >= copy->size || copy->size - offset < sizeof(*value) || !page_was_copied(copy, offset) ||
	    !page_was_copied(copy, offset + sizeof(*value) - 1))
		return read_piece(copy, address, value);
	memcpy(value, (const char *)copy->bytes + offset, sizeof(*value));
	return true;
}

static bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	return walk_read_copy(reader->copy, address, value);
}

#include "bpf/unwind/step.h"

enum walk_end walk_copy(struct unwind_state *state, const struct stack_copy *copy, walk_rule_finder *find_rule,
			void *context, size_t limit, struct u64_vec *addresses, struct u64_vec *stack_pointers)
{
	struct stack_reader reader = { copy };

	while (addresses->len < limit) {
		struct unwind_rule rule = { 0 };
		enum walk_end end = find_rule(context, unwind_address(state), &rule);

		if (end == WALK_NO_MAPPING && !state->interrupted)
			return end;
		vec_push(addresses, unwind_frame_address(state, &rule));
		if (stack_pointers)
			vec_push(stack_pointers, state->sp);
		if (end == WALK_ON)
			end = unwind_step(state, &rule, &reader);
		if (end != WALK_ON)
			return end;
	}
	return WALK_TRUNCATED;
}

size_t walk_count_rows(const struct unwind_row *rows, size_t count, uint64_t offset)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (rows[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint32_t walk_find_row(const struct unwind_row *rows, size_t count, uint64_t offset)
{
	count = walk_count_rows(rows, count, offset);
	return count ? rows[count - 1].rule : 0;
}

const char *walk_end_text(enum walk_end end)
{
	static const char *const texts[WALK_END_COUNT] = {
		[WALK_ON] = "walk not finished",
		[WALK_WHOLE] = "whole",
		[WALK_TRUNCATED] = "deeper than the depth limit",
		[WALK_NOT_LOADED] = "unwind table not loaded",
		[WALK_NO_BUDGET] = "too many stacks to copy",
		[WALK_32_BIT] = "32-bit process",
		[WALK_NO_MAPPING] = "address outside any known code",
		[WALK_CHAIN_ENDED] = "frame pointers ended before an entry point",
		[WALK_NO_FRAME_POINTER] = "no unwind information and no frame pointer",
		[WALK_UNSUPPORTED_RULE] = "unsupported unwind rule",
		[WALK_DAMAGED_TABLE] = "damaged unwind information",
		[WALK_LOST_REGISTER] = "frame based on a register that was not saved",
		[WALK_UNREADABLE] = "stack memory not readable",
		[WALK_BAD_FRAME] = "unwind information does not match the stack",
		[WALK_OTHER_STACK] = "goroutine stack out of reach",
		[WALK_IN_JIT] = "generated code not stepped over",
		[WALK_JIT_UNSURE] = "no proof of the caller of generated code",
		[WALK_JIT_STALE] = "generated code was freed before it could be read",
		[WALK_SUSPENDED] = "older frames are suspended in the heap",
		[WALK_REWRITING] = "stack being rewritten",
		[WALK_UNPROVEN] = "no unwind information, and none could be worked out",
	};

	return (unsigned)end < WALK_END_COUNT ? texts[end] : "unknown cause";
}
