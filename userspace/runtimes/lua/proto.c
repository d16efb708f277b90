#include "runtimes/lua/proto.h"

#include "base/memory.h"

enum {
	MOST_INSTRUCTIONS = 1 << 20,
	MOST_LOCALS = 1 << 15,
	MOST_MOVES = 8,
	WHOLE_LINE = 0x80,
	JUMP_BIAS = (1 << 24) - 1
};

struct proto {
	const struct memory *memory;
	const struct lua_call *call;
	const uint32_t *code; /* up to the instruction that is running */
};

struct instruction {
	uint32_t op, a, b, c, is_constant;
};

static struct instruction decode(uint32_t word)
{
	return (struct instruction){ word & 0x7f, word >> 7 & 0xff, word >> 16 & 0xff, word >> 24, word >> 15 & 1 };
}

static uint64_t field(const struct lua_call *call, size_t offset, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, call->bytes + offset, size);
	return value;
}

char *lua_string_read(const struct memory *memory, uint64_t address)
{
	char text[256];

	if (memory_number(memory, address + LUA_OBJECT_TYPE, 1) % 16 != LUA_STRING)
		return NULL;
	return *memory_string(memory, address + LUA_STRING_TEXT, text, sizeof(text)) ? mem_string(text) : NULL;
}

/* The collector changes the header, and an allocator overwrites it. */
bool lua_proto_is_unchanged(const struct memory *memory, const struct lua_call *call)
{
	const size_t from = LUA_PROTO_UPVALUE_COUNT;
	uint8_t now[LUA_PROTO_BYTES];

	return memory_read(memory, call->proto, now, sizeof(now)) &&
	       now[LUA_OBJECT_TYPE] == call->bytes[LUA_OBJECT_TYPE] &&
	       memcmp(now + from, call->bytes + from, sizeof(now) - from) == 0;
}

/* A byte for each instruction has the change of line, or says that the line is the next in a list of pairs. */
void lua_proto_lines(const struct memory *memory, const struct lua_call *call, struct u32_vec *lines)
{
	AUTO_VEC struct byte_vec changes = { 0 };
	uint64_t pair = field(call, LUA_PROTO_WHOLE_LINES, 8);
	uint32_t line = (uint32_t)field(call, LUA_PROTO_FIRST_LINE, 4);

	memory_append(memory, field(call, LUA_PROTO_LINES, 8), field(call, LUA_PROTO_LINE_COUNT, 4), MOST_INSTRUCTIONS,
		      &changes);
	vec_each (change, &changes) {
		if ((uint8_t)*change == WHOLE_LINE) {
			line = (uint32_t)memory_number(memory, pair + 4, 4);
			pair += 8;
		} else {
			line += (uint32_t)(int8_t)*change;
		}
		vec_push(lines, line);
	}
}

/* The string that an entry of one of the proto's arrays begins with. */
static char *string_in(const struct proto *proto, size_t array, size_t count, size_t entry_size, uint64_t index)
{
	if (index >= field(proto->call, count, 4))
		return NULL;
	return lua_string_read(proto->memory,
			       memory_number(proto->memory, field(proto->call, array, 8) + index * entry_size, 8));
}

static char *constant(const struct proto *proto, uint64_t index)
{
	uint64_t value = field(proto->call, LUA_PROTO_CONSTANTS, 8) + index * LUA_VALUE_BYTES;

	if (memory_number(proto->memory, value + LUA_VALUE_TYPE, 1) % 16 != LUA_STRING)
		return NULL;
	return string_in(proto, LUA_PROTO_CONSTANTS, LUA_PROTO_CONSTANT_COUNT, LUA_VALUE_BYTES, index);
}

/* The locals that are alive at an instruction fill the registers in order. */
static char *local_in(const struct proto *proto, uint32_t pc, uint32_t reg)
{
	uint64_t local = field(proto->call, LUA_PROTO_LOCALS, 8), count = field(proto->call, LUA_PROTO_LOCAL_COUNT, 4);

	for (uint64_t i = 0; i < count && i < MOST_LOCALS; i++, local += LUA_LOCAL_BYTES) {
		if (memory_number(proto->memory, local + LUA_LOCAL_START, 4) > pc)
			break;
		if (pc < memory_number(proto->memory, local + LUA_LOCAL_END, 4) && !reg--)
			return string_in(proto, LUA_PROTO_LOCALS, LUA_PROTO_LOCAL_COUNT, LUA_LOCAL_BYTES, i);
	}
	return NULL;
}

static bool writes(struct instruction is, uint32_t reg)
{
	if (is.op == LUA_OP_LOADNIL)
		return reg - is.a <= is.b;
	if (is.op == LUA_OP_TFORCALL)
		return reg >= is.a + 2;
	if (is.op == LUA_OP_CALL || is.op == LUA_OP_TAILCALL)
		return reg >= is.a;
	return is.op < LUA_OP_COUNT && LUA_SETS_A[is.op] == 'y' && reg == is.a;
}

/* Moves `pc` back to the last instruction that wrote the register. False if a jump may have passed over that. */
static bool find_writer(const struct proto *proto, uint32_t *pc, uint32_t reg)
{
	uint32_t end = *pc, writer = end;

	while (writer-- && !writes(decode(proto->code[writer]), reg))
		;
	if (writer >= end)
		return false;
	for (uint32_t at = 0; at < writer; at++) {
		int64_t target = (int64_t)at + 1 + (proto->code[at] >> 7) - JUMP_BIAS;

		if (decode(proto->code[at]).op == LUA_OP_JMP && target > writer && target <= end)
			return false;
	}
	*pc = writer;
	return true;
}

/* What a register holds just before `pc`. A key names a field only if it is a constant. */
static char *name_register(const struct proto *proto, uint32_t pc, uint32_t reg)
{
	bool is_key = false;

	for (int moves = 0; moves < MOST_MOVES; moves++) {
		AUTO_FREE char *local = local_in(proto, pc, reg);

		if (local || !find_writer(proto, &pc, reg))
			return is_key ? NULL : TAKE(local);
		struct instruction is = decode(proto->code[pc]);
		if (is.op == LUA_OP_LOADK || is.op == LUA_OP_LOADKX)
			return constant(proto,
					is.op == LUA_OP_LOADK ? proto->code[pc] >> 15 : proto->code[pc + 1] >> 7);
		if (is.op == LUA_OP_MOVE && is.b < is.a) {
			reg = is.b;
			continue;
		}
		if (is_key)
			return NULL;
		if (is.op == LUA_OP_GETUPVAL)
			return string_in(proto, LUA_PROTO_UPVALUES, LUA_PROTO_UPVALUE_COUNT, LUA_UPVALUE_BYTES, is.b);
		if (is.op == LUA_OP_GETTABUP || is.op == LUA_OP_GETFIELD || (is.op == LUA_OP_SELF && is.is_constant))
			return constant(proto, is.c);
		if (is.op != LUA_OP_GETTABLE && is.op != LUA_OP_SELF)
			return NULL;
		is_key = true;
		reg = is.c;
	}
	return NULL;
}

/* For an instruction that is no call. */
static const char *event_of(uint32_t op)
{
	static const char *const events[LUA_OP_COUNT] = {
		[LUA_OP_GETTABUP... LUA_OP_GETFIELD] = "__index",
		[LUA_OP_SELF] = "__index",
		[LUA_OP_SETTABUP... LUA_OP_SETFIELD] = "__newindex",
		[LUA_OP_UNM] = "__unm",
		[LUA_OP_BNOT] = "__bnot",
		[LUA_OP_LEN] = "__len",
		[LUA_OP_CONCAT] = "__concat",
		[LUA_OP_EQ] = "__eq",
		[LUA_OP_LT] = "__lt",
		[LUA_OP_LTI] = "__lt",
		[LUA_OP_GTI] = "__lt",
		[LUA_OP_LE] = "__le",
		[LUA_OP_LEI] = "__le",
		[LUA_OP_GEI] = "__le",
		[LUA_OP_CLOSE] = "__close",
		[LUA_OP_RETURN] = "__close",
		[LUA_OP_TFORCALL] = "for iterator",
	};

	return op < LUA_OP_COUNT ? events[op] : NULL;
}

char *lua_proto_name_callee(const struct memory *memory, uint64_t global, const struct lua_call *caller)
{
	uint64_t first = field(caller, LUA_PROTO_CODE, 8), count = (caller->next_pc - first) / 4;
	AUTO_VEC struct byte_vec code = { 0 };

	if (!count || count > field(caller, LUA_PROTO_CODE_COUNT, 4) ||
	    !memory_append(memory, first, count * 4, MOST_INSTRUCTIONS * 4UL, &code))
		return NULL;
	struct proto proto = { memory, caller, (const uint32_t *)(const void *)code.items };
	struct instruction is = decode(proto.code[count - 1]);
	if (is.op == LUA_OP_CALL || is.op == LUA_OP_TAILCALL)
		return name_register(&proto, (uint32_t)count - 1, is.a);
	if (is.op >= LUA_OP_MMBIN && is.op <= LUA_OP_MMBINK && is.c < LUA_EVENT_COUNT)
		return lua_string_read(memory, memory_number(memory, global + LUA_GLOBAL_EVENTS + is.c * 8ULL, 8));
	return event_of(is.op) ? mem_string(event_of(is.op)) : NULL;
}
