#include "arch/x86_64/native/idioms.h"

#include <sys/param.h>

/* No idiom has more instructions. */
#define REACH 24
#define PROBE_LOOP 3
#define MIN_GENERATED 4
#define DATA_SAMPLE 2000

enum { SYSCALL_SIGRETURN = 15, SYSCALL_CLONE = 56, SYSCALL_CLONE3 = 435 };

static const struct x86_instruction nothing = { .effect = X86_STOP };

/* `index` may have run off either end. */
static const struct x86_instruction *at(const struct x86_graph *graph, size_t index)
{
	return index < graph->len ? &graph->items[index].instruction : &nothing;
}

static bool sets(const struct x86_instruction *instruction, int reg, int32_t value)
{
	return instruction->effect == X86_CONSTANT && instruction->reg == reg && instruction->value == value;
}

/* True if control can come only from the instruction before, and that is no call or branch. */
static bool follows_on(const struct x86_graph *graph, size_t index)
{
	return index && at(graph, index)->length && !graph->items[index].is_jumped_to &&
	       !graph->items[index].starts_function && x86_falls_through(&graph->items[index - 1]) &&
	       !x86_calls(&graph->items[index - 1]) && at(graph, index - 1)->effect != X86_BRANCH;
}

static bool switches_stack(const struct x86_instruction *instruction)
{
	return x86_assigns_sp(instruction) && instruction->effect != X86_SET_SP && instruction->base != X86_SP &&
	       instruction->base != X86_BP;
}

/* The head of a PLT, entered with a relocation number on the stack, pushes one more word. */
static struct x86_frame leaving_stub(const struct x86_instruction *before)
{
	return x86_frame_at(before->effect == X86_PUSH && before->base == X86_RIP ? 24 : 8);
}

/* A jump through a global pointer is a tail call. After a switch of stacks, one to an address that was taken off the
 * new stack is a return. Any other may be a switch statement, which tells nothing. */
static void mark_indirect_jump(struct x86_graph *graph, size_t index)
{
	struct x86_node *node = &graph->items[index];
	const struct x86_instruction *jump = &node->instruction, *before = at(graph, index - 1);

	if (jump->base == X86_RIP) {
		node->frame = leaving_stub(before);
	} else if (before->base == X86_RIP && jump->base != X86_OTHER && jump->base == before->reg) {
		node->frame = x86_frame_at(8);
	} else if (jump->reg != X86_OTHER) {
		bool is_from_stack = false;

		for (size_t i = index; index - i < REACH && follows_on(graph, i); i--) {
			before = at(graph, i - 1);
			is_from_stack |= x86_is(before, X86_LOAD, jump->reg, X86_SP) ||
					 x86_is(before, X86_POP, jump->reg, X86_OTHER);
			if (is_from_stack && switches_stack(before)) {
				node->frame = x86_frame_at(0);
				node->frame.return_register = jump->reg;
			}
		}
	}
}

/* A retpoline jumps by calling code that overwrites its own return address, and returns by code that drops it. */
static bool is_retpoline(const struct x86_graph *graph, size_t index)
{
	const struct x86_instruction *store = at(graph, index);

	bool drops = x86_is(store, X86_ADDRESS, X86_SP, X86_SP) && store->value == 8;

	return (drops || (store->effect == X86_STORE && store->base == X86_SP && !store->value)) &&
	       at(graph, index + 1)->effect == X86_RETURN;
}

static void mark_retpoline(struct x86_graph *graph, size_t index)
{
	struct x86_node *call = &graph->items[index], *thunk = &graph->items[call->target];

	thunk[0].frame = x86_frame_at(16);
	thunk[1].frame = x86_frame_at(thunk->instruction.effect == X86_STORE ? 16 : 8);
	call->returns = true;
	if (!follows_on(graph, index))
		call->frame = x86_frame_at(8);
	else if (at(graph, index - 1)->base == X86_RIP)
		call->frame = leaving_stub(at(graph, index - 2));
}

/* Marks code that calls a thread's or a coroutine's function, with no branch before that. */
static void mark_start(struct x86_graph *graph, size_t first, bool must_trap)
{
	bool is_fresh = false;
	size_t last = first;

	for (; last - first < REACH && follows_on(graph, last + 1); last++) {
		const struct x86_instruction *instruction = at(graph, last);

		if ((instruction->effect == X86_PUSH || instruction->effect == X86_STORE) && instruction->reg == X86_BP)
			return;
		is_fresh |= sets(instruction, X86_BP, 0) || (!must_trap && instruction->effect == X86_POP);
	}
	if (!is_fresh || last >= graph->len || !x86_calls(&graph->items[last]) ||
	    (must_trap && (at(graph, last + 1)->effect != X86_STOP || !at(graph, last + 1)->length ||
			   at(graph, last)->effect != X86_CALL_INDIRECT)))
		return;
	/* Then it exits, by a system call or a jump. */
	if (at(graph, last + 1)->effect != X86_RETURN && last + 1 < graph->len && !graph->items[last + 1].is_jumped_to)
		for (last++; last - first < REACH && follows_on(graph, last + 1);)
			last++;
	for (size_t i = first; i <= last; i++)
		graph->items[i].frame.kind = RULE_ENTRY;
}

/* vfork keeps its return address in a register, since the child shares the stack. */
static void mark_held_return(struct x86_graph *graph, size_t pop)
{
	uint8_t reg = at(graph, pop)->reg;
	size_t push = pop + 1;

	for (; push - pop < REACH && follows_on(graph, push) && at(graph, push)->effect != X86_PUSH; push++)
		if (at(graph, push)->effect == X86_POP || at(graph, push)->writes & (X86_BIT(reg) | X86_BIT(X86_SP)))
			return;
	if (!x86_is(at(graph, push), X86_PUSH, reg, X86_OTHER))
		return;
	for (size_t i = pop + 1; i <= push; i++) {
		graph->items[i].frame = x86_frame_at(0);
		graph->items[i].frame.return_register = reg;
	}
}

/* Once it has aligned the stack, GCC pushes a copy of the return address, makes a frame, and saves the register that
 * holds the CFA. Going backwards, nothing tells which push that is. */
static void mark_realigning(struct x86_graph *graph, size_t copy)
{
	uint8_t base = at(graph, copy)->base;
	size_t last = copy;
	uint16_t writes = 0;
	bool is_aligned = false;

	for (size_t i = copy; copy - i < REACH && follows_on(graph, i) && at(graph, i - 1)->effect != X86_PUSH; i--)
		is_aligned |= at(graph, i - 1)->effect == X86_SET_SP;
	while (is_aligned && last - copy < REACH && follows_on(graph, last + 1) &&
	       !x86_is(at(graph, last), X86_PUSH, base, X86_OTHER))
		last++;
	if (!x86_is(at(graph, last), X86_PUSH, base, X86_OTHER))
		return;
	for (size_t i = copy; i <= last; writes |= at(graph, i++)->writes)
		graph->items[i].frame = x86_frame_realigning(base, writes);
}

/* A longjmp, or an unwinder's jump to a handler, loads bp and then sp from one buffer, and keeps nothing of its own
 * stack. Its last instructions may look like a return, but nothing called from there. */
static void mark_resuming(struct x86_graph *graph, size_t load)
{
	size_t first = SIZE_MAX, last = load;

	for (size_t i = load; load - i < 2 * (size_t)REACH && follows_on(graph, i); i--) {
		const struct x86_instruction *before = at(graph, i - 1);

		if (before->reg == X86_SP || (before->effect == X86_ADDRESS && before->base == X86_SP))
			return;
		if (x86_is(before, X86_LOAD, X86_BP, at(graph, load)->base))
			first = i;
	}
	while (last - load < REACH && follows_on(graph, last + 1))
		last++;
	for (size_t i = first; i <= last && !x86_falls_through(&graph->items[last]); i++)
		graph->items[i].frame.kind = RULE_REWRITING;
}

static bool is_clone(const struct x86_graph *graph, size_t index)
{
	if (at(graph, index)->effect != X86_SYSCALL)
		return false;
	/* glibc ends the FDEs of clone and clone3 just before the system call, since two threads come back from it. */
	if (!at(graph, index - 1)->length)
		return at(graph, index + 4)->effect == X86_RETURN;
	for (size_t i = index; i-- > 0 && index - i < REACH;)
		if (at(graph, i)->writes & X86_BIT(X86_AX))
			return sets(at(graph, i), X86_AX, SYSCALL_CLONE) || sets(at(graph, i), X86_AX, SYSCALL_CLONE3);
	return false;
}

/* The result is tested, and one of the branches leads to the new thread's code or around it. */
static void mark_new_thread(struct x86_graph *graph, size_t syscall)
{
	for (size_t i = syscall + 2; at(graph, i)->effect == X86_BRANCH; i++) {
		mark_start(graph, i + 1, false);
		if (graph->items[i].target != X86_NO_NODE)
			mark_start(graph, graph->items[i].target, false);
	}
}

void x86_mark_idioms(struct x86_graph *graph)
{
	for (size_t i = 0; i < graph->len; i++) {
		const struct x86_node *node = &graph->items[i];

		if (node->instruction.effect == X86_JUMP_INDIRECT && node->frame.kind == RULE_NONE)
			mark_indirect_jump(graph, i);
		else if (node->instruction.effect == X86_CALL && is_retpoline(graph, node->target))
			mark_retpoline(graph, i);
		else if (node->starts_function && node->instruction.effect == X86_POP &&
			 node->instruction.reg != X86_OTHER)
			mark_held_return(graph, i);
		else if (node->instruction.effect == X86_PUSH && node->instruction.base < X86_RIP)
			mark_realigning(graph, i);
		else if (node->instruction.effect == X86_LOAD && switches_stack(&node->instruction))
			mark_resuming(graph, i);
		else if (is_clone(graph, i))
			mark_new_thread(graph, i);
		/* By the ABI, a frame pointer that is cleared and not saved marks the outermost frame. */
		if (!i || node->starts_function || !x86_falls_through(node - 1))
			if (!node->is_jumped_to)
				mark_start(graph, i, true);
	}
}

void x86_mark_clones(struct x86_graph *graph)
{
	for (size_t i = 0; i < graph->len; i++) {
		if (!is_clone(graph, i))
			continue;
		for (size_t next = i + 1; next < graph->len && (next == i + 1 || at(graph, next)->effect == X86_BRANCH);
		     next++)
			if (x86_frame_is_on(&graph->items[next].frame, X86_SP))
				graph->items[next].frame.kind = RULE_CLONE;
	}
}

int x86_probe_limit(const struct x86_graph *graph, size_t index)
{
	size_t first = graph->items[index].target;

	if (at(graph, index)->effect != X86_BRANCH || first >= index || index - first > PROBE_LOOP ||
	    !x86_is(at(graph, first), X86_ADDRESS, X86_SP, X86_SP))
		return X86_SP;
	while (at(graph, first - 1)->effect == X86_PADDING)
		first--;
	return at(graph, first - 1)->effect == X86_ADDRESS ? at(graph, first - 1)->reg : X86_SP;
}

size_t x86_returned_to(const struct x86_graph *graph, size_t index, struct unwind_rule *rule)
{
	/* A signal handler returns to this, which has no FDE in musl. */
	if (sets(at(graph, index), X86_AX, SYSCALL_SIGRETURN) && at(graph, index + 1)->effect == X86_SYSCALL) {
		*rule = (struct unwind_rule){ .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };
		return 2;
	}
	/* Boost.Context, whose code PHP, folly and brpc use too, has a fiber return to _exit(0) and a trap. */
	if (!sets(at(graph, index), X86_DI, 0) || at(graph, index)->length != 3 || index + 2 >= graph->len ||
	    at(graph, index + 1)->effect != X86_CALL || at(graph, index + 2)->effect != X86_STOP ||
	    !at(graph, index + 2)->length || graph->items[index].is_jumped_to || graph->items[index].starts_function ||
	    x86_falls_through(&graph->items[index - 1]))
		return 0;
	*rule = (struct unwind_rule){ .kind = RULE_ENTRY, .cfa_offset = 8 };
	return 1;
}

uint32_t x86_entry_size(struct cursor code, uint32_t *callee)
{
	bool calls = false;
	size_t end = code.size;

	/* Old linkers give a library the entry point of whatever comes first in it, which makes no call. */
	while (cursor_left(&code) && code.at < end) {
		struct x86_instruction instruction = x86_decode(&code);
		enum x86_effect effect = instruction.effect;

		/* musl's stub runs into the function that it calls. */
		if (effect == X86_CALL) {
			*callee = (uint32_t)code.at + (uint32_t)instruction.value;
			end = MIN(end, *callee);
		}
		calls |= effect == X86_CALL || effect == X86_CALL_INDIRECT;
		if (effect == X86_RETURN || effect == X86_BRANCH)
			return 0;
		if (effect == X86_JUMP || effect == X86_JUMP_INDIRECT || effect == X86_STOP)
			break;
	}
	return calls ? (uint32_t)code.at : 0;
}

/* Of random bytes, about one instruction in ten is invalid. */
bool x86_is_data(struct cursor code)
{
	int invalid = 0;

	for (int i = 0; i < DATA_SAMPLE && cursor_left(&code); i++) {
		bool is_trap = code.data[code.at] == X86_TRAP || code.data[code.at] == 0x0f;

		invalid += x86_decode(&code).effect == X86_STOP && !is_trap;
	}
	return invalid > DATA_SAMPLE / 20;
}

/* No compiler of C has a callee pop its arguments. This counts mov rsp, rbp; pop rbp; ret SIZE. */
bool x86_is_generated(struct cursor code)
{
	static const uint8_t leave[] = { 0x48, 0x8b, 0xe5, 0x5d, 0xc2 };
	const uint8_t *next = code.data, *end = code.data + code.size;
	int count = 0;

	for (; count < MIN_GENERATED && (next = memmem(next, (size_t)(end - next), leave, sizeof(leave))); next++)
		count++;
	return count == MIN_GENERATED;
}

bool x86_makes_frame(struct cursor code)
{
	while (cursor_left(&code)) {
		struct x86_instruction instruction = x86_decode(&code);

		if (instruction.effect == X86_PUSH || x86_assigns_sp(&instruction))
			return !switches_stack(&instruction);
		if (instruction.effect == X86_RETURN || instruction.effect == X86_STOP)
			break;
	}
	return false;
}

/* glibc's __start_context begins with mov rsp, rbx; mov rdi, [rsp]. */
bool x86_starts_context(struct cursor code)
{
	static const uint8_t start[] = { 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24 };

	return code.size >= sizeof(start) && memcmp(code.data, start, sizeof(start)) == 0;
}
