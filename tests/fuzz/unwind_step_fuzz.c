/* Any registers, any rules and any stack: a walk reads only the copy, and ends. */
#include "base/cursor.h"
#include "base/memory.h"
#include "unwind/walk.h"

#define RULES 4
#define LIMIT 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static enum walk_end find_rule(void *rules, uint64_t address, struct unwind_rule *rule)
{
	memcpy(rule, (const char *)rules + address % RULES * sizeof(*rule), sizeof(*rule));
	return address >> 56 == 1 ? WALK_NO_MAPPING : WALK_ON;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	const void *rules = cursor_take(&input, RULES * sizeof(struct unwind_rule));
	struct unwind_state state = { .known = cursor_u16(&input), .interrupted = 1 };
	uint64_t unreadable = cursor_u8(&input);
	AUTO_VEC struct u64_vec addresses = { 0 };
	AUTO_VEC struct u64_vec pointers = { 0 };

	/* The copy is at address 0, so that small numbers point into it. */
	for (int i = 0; i < UNWIND_REGISTER_COUNT; i++)
		state.registers[i] = cursor_u16(&input);
	if (input.failed || size > 64UL * STACK_COPY_PAGE)
		return 0;
	struct stack_copy copy = { .bytes = data + input.at, .size = cursor_left(&input), .unreadable = &unreadable };
	enum walk_end end = walk_copy(&state, &copy, find_rule, (void *)rules, LIMIT, &addresses, &pointers);

	if (end == WALK_ON || !*walk_end_text(end) || addresses.len > LIMIT || addresses.len != pointers.len ||
	    (end == WALK_TRUNCATED && addresses.len != LIMIT))
		abort();
	return 0;
}
