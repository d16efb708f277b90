#include "runtimes/v8/calls.h"

enum { MOST_CALLS = 16384, MOST_OPERATIONS = 1 << 20, WORDS_OF_EXIT = 3 };
enum { LAST_INTERPRETED_FRAME = 1, LAST_JAVASCRIPT_FRAME = 3, BEGIN = 14, BEGIN_WITH_FEEDBACK, REPEAT = 44, OPCODES };

/* The number of operands of each opcode of a translation, which lists frames and their values. */
static const char operand_counts[OPCODES + 1] = "643321343331003311101111111111111111101111121";

struct operation {
	uint8_t opcode;
	uint64_t operands[3];
};

struct translator {
	struct byte_vec bytes;
	size_t budget;
};

static struct operation next_operation(struct cursor *cursor)
{
	struct operation operation = { cursor_u8(cursor) };

	if (operation.opcode >= OPCODES)
		return (struct operation){ REPEAT, { operation.opcode - OPCODES } };
	for (int i = 0; i < operand_counts[operation.opcode] - '0'; i++) {
		uint64_t operand = cursor_uleb(cursor);

		if (i < 3)
			operation.operands[i] = operand;
	}
	return operation;
}

static bool begins(struct operation operation)
{
	return operation.opcode == BEGIN || operation.opcode == BEGIN_WITH_FEEDBACK;
}

/* A translation may repeat runs of an earlier one, from the same places. Signed numbers have their sign in the lowest
 * bit. Appends the literals' numbers of its functions. */
static bool translate(struct translator *translator, uint64_t start, struct u64_vec *literals)
{
	struct cursor own = cursor_over(translator->bytes.items, translator->bytes.len), earlier = own;

	cursor_seek(&own, start);
	struct operation first = next_operation(&own);
	cursor_seek(&earlier, start - first.operands[0]);
	next_operation(&earlier);
	for (uint64_t frames = first.operands[2] >> 1, repeats = 0; begins(first) && translator->budget && !own.failed;
	     translator->budget--) {
		if (!frames)
			return true;
		struct operation operation = repeats ? (struct operation){ REPEAT, { repeats } } : next_operation(&own);
		struct operation repeated = next_operation(&earlier);

		if (operation.opcode == REPEAT) {
			repeats = operation.operands[0] - 1;
			operation = repeated;
		}
		frames -= operation.opcode <= LAST_JAVASCRIPT_FRAME;
		if (operation.opcode <= LAST_INTERPRETED_FRAME)
			vec_push(literals, operation.operands[1] >> 1);
	}
	return false;
}

/* The table of safepoints follows the instructions. */
struct safepoints {
	uint32_t slots, count;
	uint32_t has_exits : 1, register_size : 3, pc_size : 3, exit_size : 3;
	uint32_t tagged_slots;
};

bool v8_calls_each(const struct v8_heap *heap, uint64_t code, uint64_t data, v8_call_visitor *visit, void *context)
{
	uint64_t address = heap_field(heap, code, V8_CODE_START) + (uint32_t)heap_field(heap, code, V8_CODE_SIZE);
	uint64_t literals = heap_element(heap, data, heap->layout->at[V8_DATA_LITERALS]);
	struct translator translator = { .budget = MOST_OPERATIONS };
	AUTO_VEC struct byte_vec entries = { 0 };
	AUTO_VEC struct u64_vec functions = { 0 };
	struct safepoints table;
	bool is_read = memory_read(heap->memory, address, &table, sizeof(table)) && table.count <= MOST_CALLS &&
		       memory_append(heap->memory, address + sizeof(table),
				     table.has_exits * table.count *
					     (2ULL * table.pc_size + table.exit_size + 1 + table.register_size),
				     SIZE_MAX, &entries) &&
		       heap_bytes(heap, heap_element(heap, data, 0), &translator.bytes);

	for (struct cursor cursor = cursor_over(entries.items, entries.len); is_read && cursor_left(&cursor);) {
		uint32_t offset = (uint32_t)cursor_uint(&cursor, table.pc_size);
		int64_t exit = (int64_t)cursor_uint(&cursor, table.exit_size) - 1;
		/* Where the call returns to instead, once the code has been given up. */
		uint32_t detour = (uint32_t)cursor_uint(&cursor, table.pc_size) - 1;

		cursor_take(&cursor, 1 + table.register_size);
		if (exit < 0)
			continue;
		functions.len = 0;
		is_read =
			translate(&translator,
				  (uint32_t)v8_number(heap_element(
					  heap, data, heap->layout->at[V8_DATA_FIRST_EXIT] + exit * WORDS_OF_EXIT + 1)),
				  &functions);
		vec_each (function, &functions)
			*function = heap_element(heap, literals, (int64_t)*function);
		is_read = is_read && visit(context, offset, &functions) && visit(context, detour, &functions);
	}
	vec_free(&translator.bytes);
	return is_read;
}
