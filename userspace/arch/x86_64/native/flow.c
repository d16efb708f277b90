#include "arch/x86_64/native/flow.h"

#include "arch/x86_64/native/idioms.h"
#include "unwind/walk.h"

/* A pass carries frames over one more backward jump. */
#define MAX_PASSES 12
/* How often, on average, an instruction may be looked at for attempts that fail. */
#define MAX_TRIES 8
#define MAX_PADDING 16
#define MAX_ARGUMENTS 12 /* instructions that set them up, or follow the call until they are dropped */
#define MAX_FUNCTION 1024 /* instructions that are searched for a switch statement */

/* An instruction that the forward walk has come to. */
struct arrival {
	uint32_t index;
	struct x86_frame frame;
	int32_t depth; /* as in x86_frame_apply() */
	enum { TRUST_NONE, TRUST_ALIGNED, TRUST_ALL } trust; /* which calls it may go on to make */
};

struct arrivals VEC(struct arrival);

struct flow {
	struct x86_graph nodes;
	const struct unwind_table *table;
	struct arrivals open, after_calls;
	struct u32_vec assigned;
	int64_t budget;
	bool is_excerpt;
	bool is_bold; /* what is sure has been done */
};

static const struct x86_frame unknown = { 0 };

static bool is_known(const struct x86_frame *frame)
{
	return frame->kind == RULE_GENERAL;
}

static bool is_plain(const struct x86_frame *frame)
{
	return (x86_frame_is_on(frame, X86_SP) || x86_frame_is_on(frame, X86_BP)) &&
	       frame->return_register == X86_OTHER;
}

static bool is_aligned(const struct x86_frame *frame)
{
	return !x86_frame_is_on(frame, X86_SP) || frame->offset % 16 == 0;
}

static struct x86_frame frame_at_target(const struct flow *flow, const struct x86_node *jump)
{
	const struct unwind_table *table = flow->table;

	if (jump->target != X86_NO_NODE)
		return flow->nodes.items[jump->target].frame;
	return x86_frame_of_rule(
		&table->rules.items[walk_find_row(table->rows.items, table->rows.len, x86_target_offset(jump))]);
}

static const struct x86_node *after_padding(const struct flow *flow, const struct x86_node *call)
{
	const struct x86_node *after = call + 1, *end = flow->nodes.items + flow->nodes.len;

	while (after + 1 < end && after - call < MAX_PADDING && !after->starts_function &&
	       after->instruction.effect == X86_PADDING)
		after++;
	return after;
}

/* Other code follows a call that never returns. */
static bool precedes_function(const struct flow *flow, const struct x86_node *call)
{
	const struct x86_node *after = after_padding(flow, call);

	return after->starts_function || after->is_cold || call->is_dead_end ||
	       (after > call + 1 && !after->is_jumped_to &&
		(after->instruction.effect == X86_PUSH || after->offset % X86_FUNCTION_ALIGNMENT == 0));
}

/* If one function ends with a call to it, the callee never returns to any. */
static void mark_dead_ends(struct flow *flow)
{
	AUTO_TABLE struct table callees = TABLE_OF_KEYS(uint32_t);

	vec_each (node, &flow->nodes)
		if (node->instruction.effect == X86_CALL && !node->returns &&
		    after_padding(flow, node)->starts_function)
			table_insert(&callees, &(uint32_t){ x86_target_offset(node) }, NULL);
	vec_each (node, &flow->nodes)
		node->is_dead_end = node->instruction.effect == X86_CALL &&
				    table_get(&callees, &(uint32_t){ x86_target_offset(node) });
}

/* Calls are made on an aligned stack, unless the compiler knows that the callee, which is then close by, has no need of
 * that. */
static bool comes_back(const struct flow *flow, const struct x86_node *call)
{
	bool is_close = call->target != X86_NO_NODE;

	if (precedes_function(flow, call) || (is_close && !flow->nodes.items[call->target].returns))
		return false;
	return is_aligned(&call[1].frame) || (is_close && call[1].instruction.effect != X86_PUSH);
}

/* Calls `settle` for each instruction, last first. Then, while that helps, it goes back again from each jump or call
 * that it returned false for, since more may be known of the target. */
static void repeat_backwards(struct flow *flow, bool (*settle)(struct flow *flow, size_t index))
{
	const struct x86_node *nodes = flow->nodes.items;
	AUTO_VEC struct u32_vec left = { 0 };
	size_t before = 0;

	for (size_t i = flow->nodes.len; i-- > 0;)
		if (!settle(flow, i) && nodes[i].target != X86_NO_NODE)
			vec_push(&left, (uint32_t)i);
	for (int pass = 1; left.len != before && pass < MAX_PASSES; pass++) {
		before = left.len;
		left.len = 0;
		for (size_t i = 0; i < before; i++) {
			size_t index = left.items[i];

			if (!settle(flow, index))
				left.items[left.len++] = (uint32_t)index;
			else
				while (index-- && nodes[index].target == X86_NO_NODE && settle(flow, index))
					continue;
		}
	}
}

/* Until the flow `is_bold`, this crosses no calls and keeps to sp and bp. */
static bool settle_frame(struct flow *flow, size_t index)
{
	struct x86_node *node = &flow->nodes.items[index];
	enum x86_effect effect = node->instruction.effect;

	if (node->frame.kind != RULE_NONE)
		return true;
	if (effect == X86_RETURN) {
		node->frame = x86_frame_at(8);
	} else if (x86_falls_through(node) && index + 1 < flow->nodes.len && is_known(&node[1].frame)) {
		if (x86_calls(node) && !(flow->is_bold && comes_back(flow, node)))
			return false;
		node->frame = node[1].frame;
		if (effect == X86_BRANCH && x86_frame_is_on(&node->frame, X86_SP))
			node->frame.base = (uint8_t)x86_probe_limit(&flow->nodes, index);
	} else if (effect == X86_JUMP || effect == X86_BRANCH) {
		node->frame = frame_at_target(flow, node);
	} else {
		return false;
	}
	/* What looks like a saved stack pointer may be another coroutine's, so the way forwards goes first. */
	if (is_known(&node->frame) && x86_frame_undo(&node->instruction, &node->frame) &&
	    (flow->is_bold || is_plain(&node->frame)))
		return true;
	node->frame = unknown;
	return false;
}

/* Which functions may come back, as far as that shows without knowing their frames. */
static bool settle_return(struct flow *flow, size_t index)
{
	struct x86_node *node = &flow->nodes.items[index];
	enum x86_effect effect = node->instruction.effect;
	bool jumps = effect == X86_JUMP || effect == X86_BRANCH;
	bool target_returns = node->target == X86_NO_NODE || flow->nodes.items[node->target].returns;
	bool goes_on = x86_falls_through(node) && index + 1 < flow->nodes.len && node[1].returns &&
		       (!x86_calls(node) || (target_returns && !node->is_dead_end));

	node->returns |= goes_on || effect == X86_RETURN || effect == X86_JUMP_INDIRECT || (jumps && target_returns);
	return node->returns;
}

static bool contradict(const struct x86_frame *known, const struct arrival *arrival)
{
	if (x86_frame_is_on(known, X86_SP))
		return arrival->depth && arrival->depth != known->offset;
	return x86_frame_is_on(known, X86_BP) && arrival->frame.base == X86_BP &&
	       arrival->frame.offset != known->offset;
}

/* A caller drops the arguments that it pushed, unless the callee never returns. A prologue's pushes are no arguments.
 */
static bool abandons_arguments(const struct flow *flow, size_t call)
{
	const struct x86_node *nodes = flow->nodes.items;
	bool pushes = false;

	for (size_t i = call; call - i < MAX_ARGUMENTS && !nodes[i].is_jumped_to; i--) {
		if (!i || nodes[i].starts_function || !x86_falls_through(&nodes[i - 1]) || nodes[i - 1].is_dead_end)
			return false;
		const struct x86_instruction *before = &nodes[i - 1].instruction;

		if (x86_calls(&nodes[i - 1]) || before->effect == X86_BRANCH)
			break;
		pushes |= before->effect == X86_PUSH && before->reg != X86_BP && before->reg != X86_BX &&
			  (before->reg < X86_R12 || before->reg == X86_OTHER);
	}
	for (size_t i = call + 1;
	     pushes && i < flow->nodes.len && i - call < MAX_ARGUMENTS && x86_falls_through(&nodes[i - 1]); i++)
		if (nodes[i].instruction.effect == X86_POP || x86_assigns_sp(&nodes[i].instruction))
			return false;
	return pushes;
}

static void pass_on(struct flow *flow, struct arrival at)
{
	const struct x86_node *node = &flow->nodes.items[at.index];
	uint32_t next = at.index + 1;

	at.frame = x86_frame_apply(&node->instruction, at.frame, &at.depth);
	if (!is_known(&at.frame))
		return;
	at.index = node->target;
	if (at.index != X86_NO_NODE && !x86_calls(node))
		vec_push(&flow->open, at);
	at.index = next;
	if (!x86_falls_through(node) || next == flow->nodes.len)
		return;
	if (!x86_calls(node)) {
		/* Padding after a call that never returns runs into the next function. */
		if (!node[1].starts_function || at.depth == 8)
			vec_push(&flow->open, at);
	} else if (!precedes_function(flow, node) && (flow->is_bold || !node[1].is_jumped_to) &&
		   !(at.frame.base == X86_SP && abandons_arguments(flow, next - 1)) &&
		   (node->target == X86_NO_NODE || flow->nodes.items[node->target].returns)) {
		at.trust = is_aligned(&at.frame) ? TRUST_ALIGNED : TRUST_ALL;
		vec_push(&flow->after_calls, at);
	}
}

/* Code that nothing leads to is a function, unless it is a case of a switch statement in a function with a frame. */
static bool may_be_case(struct flow *flow, size_t index)
{
	const struct x86_node *nodes = flow->nodes.items;
	size_t first = index;

	/* Nor is it one if it may be an exception's landing pad, or where a call comes back to. */
	if (nodes[index].offset % X86_FUNCTION_ALIGNMENT ||
	    (index && x86_calls(&nodes[index - 1]) && !is_known(&nodes[index - 1].frame)))
		return true;
	while (first && !nodes[first].starts_function && nodes[first].instruction.length &&
	       index - first < MAX_FUNCTION)
		first--;
	flow->budget -= (int64_t)(index - first);
	if (!first && flow->is_excerpt)
		return true;
	for (size_t i = first;
	     i < flow->nodes.len && (i <= index || (!nodes[i].starts_function && nodes[i].instruction.length)); i++) {
		bool is_bare = x86_frame_is_on(&nodes[i].frame, X86_SP) && nodes[i].frame.offset == 8;

		flow->budget--;
		if (i - first == MAX_FUNCTION || (nodes[i].instruction.effect == X86_JUMP_INDIRECT && !is_bare))
			return true;
	}
	return false;
}

/* Gives frames to all that can be reached from `first` without crossing a call, or to none of it. */
static void attempt(struct flow *flow, struct arrival first)
{
	size_t calls_before = flow->after_calls.len;
	bool is_sound = true, is_confirmed = first.trust != TRUST_NONE;

	flow->open.len = flow->assigned.len = 0;
	vec_push(&flow->open, first);
	while (is_sound && flow->open.len) {
		struct arrival at = flow->open.items[--flow->open.len];
		struct x86_node *node = &flow->nodes.items[at.index];

		if (!node->instruction.length)
			continue;
		if (node->frame.kind != RULE_NONE) {
			is_sound = !contradict(&node->frame, &at);
			continue;
		}
		/* Code in the middle of a function, taken for its start, would make its calls on a misaligned stack. */
		is_sound = !x86_calls(node) || at.trust == TRUST_ALL || is_aligned(&at.frame);
		is_confirmed |= x86_calls(node) || at.frame.base == X86_BP;
		node->frame = at.frame;
		vec_push(&flow->assigned, at.index);
		pass_on(flow, at);
	}
	if (is_sound && (is_confirmed || !may_be_case(flow, first.index)))
		return;
	vec_each (index, &flow->assigned)
		flow->nodes.items[*index].frame = unknown;
	flow->after_calls.len = calls_before;
	flow->budget -= (int64_t)flow->assigned.len;
}

static void go_forwards_from(struct flow *flow, struct arrival first)
{
	vec_push(&flow->after_calls, first);
	while (flow->after_calls.len && flow->budget > 0)
		attempt(flow, flow->after_calls.items[--flow->after_calls.len]);
}

/* From each instruction whose frame is known to those after it. */
static void go_forwards(struct flow *flow)
{
	AUTO_VEC struct arrivals next = { 0 };

	for (uint32_t i = 0; i < flow->nodes.len; i++) {
		const struct x86_node *node = &flow->nodes.items[i];
		const struct x86_frame *frame = &node->frame;

		if (!is_plain(frame) ||
		    (node->target == X86_NO_NODE && i + 1 < flow->nodes.len && node[1].frame.kind != RULE_NONE))
			continue;
		flow->open.len = flow->after_calls.len = next.len = 0;
		pass_on(flow, (struct arrival){ i, *frame, frame->base == X86_SP ? frame->offset : 0, TRUST_ALL });
		vec_append(&next, flow->open.items, flow->open.len);
		vec_append(&next, flow->after_calls.items, flow->after_calls.len);
		flow->after_calls.len = 0;
		vec_each (arrival, &next)
			if (flow->nodes.items[arrival->index].frame.kind == RULE_NONE)
				go_forwards_from(flow, *arrival);
	}
}

/* Without `is_sure`, from code that nothing leads to, which may be a function whose address is taken. */
static void go_forwards_from_starts(struct flow *flow, bool is_sure)
{
	bool is_led_to = flow->is_excerpt;

	for (uint32_t i = 0; i < flow->nodes.len; i++) {
		const struct x86_node *node = &flow->nodes.items[i];

		if (node->instruction.effect == X86_PADDING && !node->starts_function)
			continue;
		if (node->frame.kind == RULE_NONE && (is_sure ? node->starts_function : !is_led_to))
			go_forwards_from(flow,
					 (struct arrival){ i, x86_frame_at(8), 8, is_sure ? TRUST_ALL : TRUST_NONE });
		is_led_to = x86_falls_through(node) && !x86_calls(node);
	}
}

static void solve(struct flow *flow)
{
	x86_mark_idioms(&flow->nodes);
	mark_dead_ends(flow);
	repeat_backwards(flow, settle_return);
	repeat_backwards(flow, settle_frame);
	go_forwards_from_starts(flow, true);
	go_forwards(flow);
	flow->is_bold = true;
	repeat_backwards(flow, settle_frame);
	go_forwards(flow);
	go_forwards_from_starts(flow, false);
	repeat_backwards(flow, settle_frame);
	x86_mark_clones(&flow->nodes);
}

static bool is_all_padding(struct cursor code)
{
	while (cursor_left(&code)) {
		enum x86_effect effect = x86_decode(&code).effect;

		if (effect != X86_PADDING && effect != X86_STOP)
			return false;
	}
	return true;
}

void x86_flow_write_rows(const struct bare_code *code, struct row_writer *writer)
{
	struct flow flow = { .table = writer->table, .is_excerpt = code->is_excerpt };
	struct cursor bytes = cursor_over(code->bytes.items, code->bytes.len);
	const struct x86_frame *last = NULL;
	struct unwind_rule rule = { 0 };

	vec_each (run, &code->runs) {
		struct cursor instructions = cursor_split(&bytes, run->size);

		if (!is_all_padding(instructions))
			x86_graph_append(&flow.nodes, instructions, run->start, code->functions);
	}
	flow.budget = MAX_TRIES * (int64_t)flow.nodes.len + MAX_FUNCTION;
	x86_graph_link(&flow.nodes, code->is_generated ? NULL : code->functions);
	if (code->is_generated)
		repeat_backwards(&flow, settle_frame);
	else
		solve(&flow);
	for (size_t i = 0; i < flow.nodes.len; i++) {
		const struct x86_node *node = &flow.nodes.items[i];
		size_t count =
			i && node->instruction.effect == X86_CONSTANT ? x86_returned_to(&flow.nodes, i, &rule) : 0;

		/* During a signal trampoline's system call, pc is just past it. */
		uint32_t offset = node->offset +
				  (!last && rule.kind == RULE_SIGNAL &&
				   (node->instruction.effect == X86_PADDING || node->instruction.effect == X86_STOP));

		/* A return address belongs to the byte before it. */
		if (count) {
			rows_put(writer, node->offset - 1, &rule);
			i += count - 1;
			last = NULL;
		} else if (!node->instruction.length) {
			rows_put_gap(writer, offset);
			rule.kind = RULE_NONE;
			last = NULL;
		} else if (!last || memcmp(last, &node->frame, sizeof(*last)) != 0) {
			last = &node->frame;
			rule = x86_frame_rule(last);
			if (rule.kind == RULE_NONE && !code->is_generated)
				rule.flags = RULE_UNPROVEN;
			rows_put(writer, offset, &rule);
		}
	}
	vec_free(&flow.nodes);
	vec_free(&flow.open);
	vec_free(&flow.after_calls);
	vec_free(&flow.assigned);
}
