#include "arch/arm64/native/flow.h"

#include "arch/arm64/native/idioms.h"
#include "unwind/rows.h"

#define NO_NODE UINT32_MAX
/* How often, on average, an instruction may be looked at for attempts that fail. */
#define MAX_TRIES 8

struct node {
	struct arm64_instruction is;
	struct arm64_frame frame; /* before it */
	uint32_t word, offset;
	uint32_t target; /* of a direct jump or call: an index, or NO_NODE if it lies outside */
	bool starts_function, is_jumped_to;
	bool is_dead_end; /* a call that never comes back */
	bool ends_run; /* it stands for no instruction */
};

struct arrival {
	uint32_t index;
	struct arm64_frame frame;
};

struct arrivals VEC(struct arrival);

struct flow {
	struct VEC(struct node) nodes;
	struct arrivals open;
	/* A call may never come back. Then only a jump leads to what follows it, so the jumps go first. */
	struct arrivals after_calls, doubtful;
	struct u32_vec assigned;
	int32_t stated_slot; /* where a table says that the return address is during a call, or 0 */
	int64_t budget;
	bool is_one_function;
};

enum finding { CONTRADICTED = -1, NOTHING_SHOWN, CONFIRMED };

static void flow_deinit(struct flow *flow)
{
	vec_free(&flow->nodes);
	vec_free(&flow->open);
	vec_free(&flow->after_calls);
	vec_free(&flow->doubtful);
	vec_free(&flow->assigned);
}

static void append_run(struct flow *flow, struct cursor code, uint32_t start)
{
	vec_reserve(&flow->nodes, flow->nodes.len + code.size / ARM64_SIZE + 1);
	for (cursor_take(&code, -start % ARM64_SIZE); cursor_left(&code) >= ARM64_SIZE;) {
		uint32_t offset = start + (uint32_t)code.at, word = cursor_u32(&code);

		vec_push(&flow->nodes, { arm64_decode(word), .word = word, offset, NO_NODE });
	}
	vec_push(&flow->nodes,
		 { .is.effect = ARM64_STOP, .offset = start + (uint32_t)code.size, NO_NODE, .ends_run = true });
}

static int compare_node(const void *offset, const void *node)
{
	return COMPARE(*(const int64_t *)offset, (int64_t)((const struct node *)node)->offset);
}

static struct node *node_at(const struct flow *flow, int64_t offset)
{
	struct node *node = bsearch(&offset, flow->nodes.items, flow->nodes.len, sizeof(*node), compare_node);

	return node && !node->ends_run ? node : NULL;
}

static void link_nodes(struct flow *flow)
{
	vec_each (node, &flow->nodes) {
		enum arm64_effect effect = node->is.effect;
		bool is_direct = effect == ARM64_JUMP || effect == ARM64_BRANCH || effect == ARM64_CALL;
		struct node *target = is_direct ? node_at(flow, node->offset + node->is.value) : NULL;

		if (!target)
			continue;
		node->target = (uint32_t)(target - flow->nodes.items);
		target->starts_function |= effect == ARM64_CALL;
		target->is_jumped_to |= effect != ARM64_CALL;
	}
}

/* If one function ends with a call to it, the callee never returns to any. */
static void mark_dead_ends(struct flow *flow)
{
	AUTO_TABLE struct table callees = TABLE_OF_KEYS(int64_t);

	vec_each (node, &flow->nodes) {
		const struct node *after = node + 1;

		if (node->is.effect != ARM64_CALL)
			continue;
		while (after->is.effect == ARM64_PADDING && !after->starts_function)
			after++;
		if (after->starts_function)
			table_insert(&callees, &(int64_t){ node->offset + node->is.value }, NULL);
	}
	vec_each (node, &flow->nodes)
		node->is_dead_end = node->is.effect == ARM64_CALL &&
				    table_get(&callees, &(int64_t){ node->offset + node->is.value });
}

static enum finding compare(const struct arm64_frame *a, const struct arm64_frame *b)
{
	if (a->kind != RULE_GENERAL || b->kind != RULE_GENERAL)
		return NOTHING_SHOWN;
	if (a->lr_slot != b->lr_slot || a->has_record != b->has_record)
		return CONTRADICTED;
	return (a->has_record ? a->bp_slot == b->bp_slot : a->sp == b->sp) ? CONFIRMED : CONTRADICTED;
}

/* What an instruction shows of the frame that is taken to be before it. */
static enum finding examine(const struct flow *flow, const struct node *node, const struct arm64_frame *frame)
{
	const struct arm64_instruction *is = &node->is;
	bool is_bare = arm64_frame_is_bare(frame);

	if (frame->kind != RULE_GENERAL)
		return frame->kind == RULE_ENTRY ? CONFIRMED : NOTHING_SHOWN;
	if (frame->sp > 0)
		return CONTRADICTED;
	if (is->effect == ARM64_RETURN)
		return is_bare || (!frame->sp && is->reg == frame->lr_copy) ? CONFIRMED : CONTRADICTED;
	if (arm64_calls(is))
		return (!frame->lr_slot && frame->lr_copy == ARM64_OTHER) ||
				       (flow->stated_slot && frame->lr_slot != flow->stated_slot)
			       ? CONTRADICTED
			       : NOTHING_SHOWN;
	if (arm64_stores(is, ARM64_LR) && is->base == ARM64_SP && !frame->lr_holds_data)
		return frame->lr_slot ? CONTRADICTED : CONFIRMED;
	if (is->effect == ARM64_JUMP && node->target != NO_NODE && flow->nodes.items[node->target].starts_function)
		return is_bare ? CONFIRMED : NOTHING_SHOWN;
	/* Linkers' stubs set x16, and jump by it or by x17. */
	bool is_stub = is->effect == ARM64_JUMP_INDIRECT && is->reg / 2 == 8 && node > flow->nodes.items + 1 &&
		       (node[-2].is.base == 16 || node[-2].is.effect == ARM64_PAGE);

	return is_stub && is_bare ? CONFIRMED : NOTHING_SHOWN;
}

static void pass_on(struct flow *flow, struct arrival at)
{
	const struct node *node = &flow->nodes.items[at.index];
	bool clones = at.frame.number_register == 8 && arm64_frame_is_bare(&at.frame) &&
		      node->is.effect == ARM64_SYSCALL && arm64_is_clone(at.frame.number, node[1].word);
	struct arrival taken = { node->target };

	arm64_frame_apply(&at.frame, &node->is);
	taken.frame = at.frame;
	if (at.frame.kind == RULE_CLONE && node->is.effect == ARM64_BRANCH) {
		bool child_jumps = arm64_branches_on_zero(node->word);

		taken.frame.kind = child_jumps ? RULE_ENTRY : RULE_GENERAL;
		at.frame.kind = child_jumps ? RULE_GENERAL : RULE_ENTRY;
	}
	if (clones)
		at.frame.kind = RULE_CLONE;
	/* A thread's first function may jump to an ordinary one. */
	bool leaves_entry = at.frame.kind == RULE_ENTRY && node->is.effect == ARM64_JUMP;

	if (taken.index != NO_NODE && !arm64_calls(&node->is) && !leaves_entry)
		vec_push(&flow->open, taken);
	at.index++;
	if (arm64_falls_through(&node->is) && !node->is_dead_end)
		vec_push(!arm64_calls(&node->is) ? &flow->open
			 : node[1].is_jumped_to	 ? &flow->doubtful
						 : &flow->after_calls,
			 at);
}

/* Gives frames to all that can be reached from `first` without crossing a call, or to none of it. */
static bool attempt(struct flow *flow, struct arrival first, enum finding least)
{
	size_t calls_before = flow->after_calls.len, doubtful_before = flow->doubtful.len;
	enum finding best = NOTHING_SHOWN;

	flow->open.len = flow->assigned.len = 0;
	vec_push(&flow->open, first);
	while (best != CONTRADICTED && flow->open.len) {
		struct arrival at = flow->open.items[--flow->open.len];
		struct node *node = &flow->nodes.items[at.index];
		bool is_new = node->frame.kind == RULE_NONE;

		if (node->ends_run || (node->starts_function && !arm64_frame_is_bare(&at.frame)))
			continue;
		enum finding finding = is_new ? examine(flow, node, &at.frame) : compare(&node->frame, &at.frame);

		best = finding == NOTHING_SHOWN ? best : finding;
		if (!is_new)
			continue;
		node->frame = at.frame;
		vec_push(&flow->assigned, at.index);
		pass_on(flow, at);
	}
	if (best >= least)
		return true;
	vec_each (index, &flow->assigned)
		flow->nodes.items[*index].frame.kind = RULE_NONE;
	flow->after_calls.len = calls_before;
	flow->doubtful.len = doubtful_before;
	flow->budget -= (int64_t)flow->assigned.len;
	return false;
}

static bool go_from(struct flow *flow, uint32_t index, struct arm64_frame frame, enum finding least)
{
	if (flow->budget <= 0 || !attempt(flow, (struct arrival){ index, frame }, least))
		return false;
	while (flow->budget > 0 && (flow->after_calls.len || flow->doubtful.len)) {
		struct arrivals *next = flow->after_calls.len ? &flow->after_calls : &flow->doubtful;

		attempt(flow, next->items[--next->len], NOTHING_SHOWN);
	}
	return true;
}

/* Code that nothing leads to is a function whose address is taken, a case of a switch statement, or an exception's
 * landing pad. The last two have the frame of the code around them. */
static void guess_rest(struct flow *flow)
{
	struct arm64_frame body = { RULE_NONE };
	bool is_led_to = false, has_switch = false;

	for (uint32_t i = 0; i < flow->nodes.len; i++) {
		const struct node *node = &flow->nodes.items[i];
		enum arm64_effect effect = node->is.effect;

		if (node->starts_function || node->ends_run)
			body.kind = RULE_NONE, has_switch = false;
		if (effect == ARM64_PADDING && node->frame.kind == RULE_NONE)
			continue;
		if (node->frame.kind == RULE_NONE && !is_led_to && !go_from(flow, i, arm64_frame_bare(), CONFIRMED) &&
		    body.kind != RULE_NONE)
			go_from(flow, i, body, has_switch || flow->is_one_function ? NOTHING_SHOWN : CONFIRMED);
		if (arm64_stores(&node->is, ARM64_LR) && !node->frame.lr_slot && !flow->is_one_function)
			body.kind = RULE_NONE, has_switch = false;
		if (node->frame.kind == RULE_GENERAL && !arm64_frame_is_bare(&node->frame) &&
		    (effect == ARM64_JUMP_INDIRECT || arm64_calls(&node->is))) {
			body = node->frame;
			body.place_register = body.number_register = ARM64_OTHER;
			has_switch |= effect == ARM64_JUMP_INDIRECT;
		}
		is_led_to = arm64_falls_through(&node->is) && !arm64_calls(&node->is);
	}
}

static void solve(struct flow *flow)
{
	flow->budget = MAX_TRIES * (int64_t)flow->nodes.len;
	link_nodes(flow);
	mark_dead_ends(flow);
	for (uint32_t i = 0; i < flow->nodes.len; i++)
		if (flow->nodes.items[i].starts_function)
			go_from(flow, i, arm64_frame_bare(), NOTHING_SHOWN);
	guess_rest(flow);
}

/* During a call the table's own rule is better, if it counts from sp: a callee may lose x29. */
static bool is_as_stated(const struct node *node, const struct unwind_rule *stated)
{
	return arm64_calls(&node->is) && stated->kind == RULE_SP && node->frame.kind == RULE_GENERAL &&
	       node->frame.sp == -(int64_t)stated->cfa_offset && node->frame.lr_slot == stated->return_offset &&
	       stated->return_offset;
}

/* Nothing runs padding, but a coroutine may seem to return to its end. */
static void write_rows(const struct flow *flow, const struct unwind_rule *otherwise, struct row_writer *writer)
{
	const struct unwind_rule signal = { .kind = RULE_SIGNAL, .cfa_offset = UNWIND_SIGNAL_REGISTERS };
	const struct arm64_frame bare = arm64_frame_bare();
	struct unwind_rule last = { .kind = RULE_UNTRACED };
	uint32_t signal_end = 0;

	vec_each (node, &flow->nodes) {
		/* During a signal trampoline's system call, pc is just past it. */
		uint32_t offset = node->offset + (node->offset == signal_end && signal_end);
		bool is_padding = node->frame.kind == RULE_NONE && !flow->is_one_function &&
				  (node->is.effect == ARM64_PADDING || !node->word);
		struct unwind_rule rule = arm64_frame_rule(is_padding ? &bare : &node->frame);

		if (node->ends_run) {
			rows_put_gap(writer, offset);
			last.kind = RULE_UNTRACED;
		} else if (offset && arm64_is_signal_return(node->word, node[1].word)) {
			rows_put(writer, offset - 1, &signal);
			last = signal;
			signal_end = node->offset + 2 * ARM64_SIZE;
		} else if (node->offset >= signal_end) {
			rule = rule.kind == RULE_NONE || is_as_stated(node, otherwise) ? *otherwise : rule;
			if (memcmp(&rule, &last, sizeof(rule)) != 0)
				rows_put(writer, offset, &rule);
			last = rule;
		}
	}
}

void arm64_flow_write_rows(const struct bare_code *code, struct row_writer *writer)
{
	struct cursor bytes = cursor_over(code->bytes.items, code->bytes.len);
	struct flow flow = { 0 };

	vec_each (run, &code->runs) {
		if (code->is_generated) {
			rows_put(writer, run->start, &(struct unwind_rule){ .kind = RULE_NONE });
			rows_put_gap(writer, run->start + run->size);
		} else {
			append_run(&flow, cursor_split(&bytes, run->size), run->start);
		}
	}
	if (!flow.nodes.len)
		return;
	vec_each (start, code->functions) {
		struct node *node = node_at(&flow, *start);

		if (node)
			node->starts_function = true;
	}
	solve(&flow);
	write_rows(&flow, &(struct unwind_rule){ .kind = RULE_NONE, .flags = RULE_UNPROVEN }, writer);
	flow_deinit(&flow);
}

void arm64_flow_mend(struct cursor function, uint32_t start, const struct unwind_rule *stated,
		     struct row_writer *writer)
{
	struct flow flow = { .stated_slot = stated->return_offset, .is_one_function = true };

	append_run(&flow, function, start);
	flow.nodes.items->starts_function = true;
	solve(&flow);
	if (flow.nodes.items->frame.kind != RULE_NONE)
		write_rows(&flow, stated, writer);
	flow_deinit(&flow);
}
