#include "capture/stacks.h"

#include "base/clock.h"
#include "capture/hosting/merge.h"
#include "capture/hosting/stubs.h"
#include "capture/likeness.h"
#include "unwind/walk.h"

#include ARCH_HEADER(stub.h)

#define YOUTH (10 * NS_PER_MS)
/* With so many bytes of copies waiting, taking in more may keep a CPU from the builder, whose table would end them. */
#define BACKLOG (256 << 10)

struct copy {
	uint32_t window;
	uint64_t base;
	struct byte_vec bytes; /* as in struct stack_copy */
	size_t stack_size;
	uint64_t unreadable[MAX_COPY_PAGES / 64];
};

/* A user stack on its way into a window. */
struct unfinished {
	struct stacks *stacks;
	struct window *window;
	struct image *image;
	const struct user_stack_record *record;
	uint64_t mapped_at; /* the time by which its mappings are looked up */
	struct copy copy;
	struct trail trail;
	const struct runtime_process *process; /* while it is being walked; may be NULL */
	enum runtime_kind jit; /* the one that it has come to */
	struct file *awaited; /* the image holds it */
	bool gives_up;
};

void stacks_init(struct stacks *stacks)
{
	stacks->copies = TABLE(uint64_t, struct copy);
}

static void release_pending(struct stacks *stacks, struct unfinished *stack)
{
	stacks->pending_bytes -= stack->copy.bytes.capacity;
	vec_free(&stack->copy.bytes);
	trail_deinit(&stack->trail);
	image_release(stack->image);
	free((void *)stack->record);
	free(stack);
}

void stacks_deinit(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->copies.len; i++)
		vec_free_at(&((struct copy *)table_value(&stacks->copies, i))->bytes);
	table_deinit(&stacks->copies);
	vec_each (stack, &stacks->pending)
		release_pending(stacks, *stack);
	vec_free(&stacks->pending);
	watches_deinit(&stacks->watches);
	trail_deinit(&stacks->spare);
	vec_free(&stacks->locations);
}

void stacks_add_kernel(struct stacks *stacks, struct window *window, const struct kernel_stack_record *record,
		       size_t size)
{
	size_t depth = record->frames[0] ? (size - sizeof(record->header)) / sizeof(record->frames[0]) : 0;

	stacks->locations.len = 0;
	for (size_t i = 0; i < depth; i++) {
		struct location location = { LOCATION_KERNEL, record->frames[i] - (i > 0) };

		vec_push(&stacks->locations, window_add_location(window, location, record->header.time));
	}
	window_add_stack(window, record->header.id, &stacks->locations,
			 !depth || depth >= stacks->kernel_depth_limit ? WALK_TRUNCATED : WALK_WHOLE, false);
}

static void add_piece(struct copy *copy, uint64_t address, const void *bytes, size_t size)
{
	struct copy_piece piece = { address, size };

	vec_append(&copy->bytes, (const uint8_t *)&piece, sizeof(piece));
	vec_append(&copy->bytes, (const uint8_t *)bytes, size);
}

void stacks_add_page(struct stacks *stacks, const struct page_record *page)
{
	bool is_first;
	struct copy *copy = table_put(&stacks->copies, &page->header.id, &is_first);

	if (is_first) {
		copy->window = page->header.window;
		copy->base = page->address;
		memset(copy->unreadable, 0xff, sizeof(copy->unreadable));
	}
	uint64_t number = (page->address - copy->base) / COPY_PAGE;
	if (page->header.type == RECORD_PIECE)
		add_piece(copy, page->address, page->bytes, page->size);
	if (page->header.type == RECORD_PIECE || number >= MAX_COPY_PAGES || page->size > COPY_PAGE)
		return;
	vec_resize(&copy->bytes, number * COPY_PAGE);
	vec_append(&copy->bytes, page->bytes, page->size);
	copy->stack_size = copy->bytes.len;
	copy->unreadable[number / 64] &= ~(1ULL << number % 64);
}

/* True if it must wait to hear whether this code is a file's. */
static bool awaits_likeness(const struct unfinished *stack, const struct mapping *mapping, uint64_t address)
{
	if (!mapping || !mapping->origin->likeness || stack->gives_up)
		return false;
	likeness_compare(stack->stacks->errands, mapping, address, stack->record->pid, stack->record->tid);
	return true;
}

static enum walk_end find_table_rule(struct unfinished *stack, uint64_t address, struct unwind_rule *rule)
{
	const struct mapping *mapping = image_find(stack->image, address, stack->mapped_at);

	if (!mapping)
		return WALK_NO_MAPPING;
	if (awaits_likeness(stack, mapping, address))
		return WALK_NOT_LOADED;
	struct file *file = mapping->origin->file;
	if (!file || tables_find_rule(stack->stacks->tables, file, address - mapping->start + mapping->offset, rule))
		return WALK_ON;
	stack->awaited = file;
	return WALK_NOT_LOADED;
}

static struct stack_copy copy_of(const struct unfinished *stack)
{
	const struct copy *copy = &stack->copy;

	return (struct stack_copy){ copy->base, copy->bytes.items, copy->stack_size, copy->unreadable,
				    copy->bytes.len - copy->stack_size };
}

/* For a frame that has no row. False if it must wait. */
static bool find_stub_rule(const struct unfinished *stack, uint64_t address, struct unwind_rule *rule)
{
	const struct mapping *mapping = image_find(stack->image, address, stack->mapped_at);
	struct stack_copy copy = copy_of(stack);
	uint64_t pc = stack->trail.state.pc;
	__u64 code = 0;

	if (!mapping || mapping->origin->kind != ORIGIN_ANONYMOUS)
		return true;
	if (!walk_read_copy(&copy, pc - 1, &code) && !stack->trail.state.interrupted) {
		if (mapping->origin->stubs != STUBS_EXAMINED && !stack->gives_up) {
			stubs_examine(stack->stacks->errands, mapping->origin, pc, stack->record->pid,
				      stack->record->tid);
			return false;
		}
		code = mapping->origin->stub_code;
	}
	unwind_stub_rule(code, rule);
	return true;
}

static enum walk_end find_rule(void *context, uint64_t address, struct unwind_rule *rule)
{
	struct unfinished *stack = context;
	const struct runtime_process *process = stack->process;

	stack->jit = process ? runtime_of_code(process, address) : RUNTIME_COUNT;
	if (stack->jit != RUNTIME_COUNT)
		return WALK_IN_JIT;
	enum walk_end end =
		stack->stacks->options->unwind == UNWIND_FP ? WALK_ON : find_table_rule(stack, address, rule);
	if (end == WALK_ON && rule->kind == RULE_NONE && process && process->has_stubs &&
	    !find_stub_rule(stack, address, rule))
		return WALK_NOT_LOADED;
	if (end != WALK_ON || rule->kind != RULE_NONE || !process)
		return end == WALK_NOT_LOADED && stack->gives_up ? WALK_ON : end;
	if (!stack->gives_up && hosts_attach(stack->stacks->hosts, stack->record))
		return WALK_NOT_LOADED;
	stack->jit = process->rowless - 1;
	return process->rowless && !rule->flags ? WALK_IN_JIT : WALK_ON;
}

/* Stack pointers are known only for the frames that the host walks. */
static void begin_trail(struct trail *trail, const struct user_stack_record *record)
{
	trail->state = record->state;
	trail->end = record->end == WALK_NOT_LOADED ? WALK_ON : record->end;
	trail->addresses.len = trail->stack_pointers.len = trail->frames.len = 0;
	vec_append(&trail->addresses, record->words, record->depth);
	vec_resize(&trail->stack_pointers, record->depth);
	vec_append(&trail->frames, record->words + record->depth, record->runtime_frames);
}

/* Continues the trail. WALK_NOT_LOADED and WALK_IN_JIT leave it before the frame that it must wait at. */
static enum walk_end walk(struct unfinished *stack)
{
	struct trail *trail = &stack->trail;
	struct stack_copy copy = copy_of(stack);

	stack->awaited = NULL;
	if (trail->end != WALK_ON)
		return trail->end;
	stack->process = hosts_find(stack->stacks->hosts, stack->record->pid, stack->record->layout);
	enum walk_end end = walk_copy(&trail->state, &copy, find_rule, stack, MAX_USER_FRAMES, &trail->addresses,
				      &trail->stack_pointers);
	if (stack->gives_up && (stack->awaited || end == WALK_IN_JIT))
		end = WALK_NO_BUDGET;
	if (end == WALK_NOT_LOADED || end == WALK_IN_JIT)
		trail->stack_pointers.len = --trail->addresses.len;
	else
		trail->end = end;
	return end;
}

static struct location locate(struct stacks *stacks, struct image *image, const struct mapping *mapping,
			      uint64_t address)
{
	if (!mapping)
		return (struct location){ LOCATION_UNMAPPED, address };
	if (mapping->origin->file)
		return (struct location){ LOCATION_FILE,
					  address - mapping->start + mapping->offset,
					  { mapping->origin->file } };
	watches_meet(&stacks->watches, image);
	return (struct location){ LOCATION_ANONYMOUS, address, { .image = image } };
}

/* A JIT may take away the right to execute a page while it adds code to it. */
static bool is_jit_frame(const struct trail *trail, size_t native)
{
	vec_each (frame, &trail->frames) {
		if (frame->tag == TAG_JIT_FRAME && frame->native == native)
			return true;
	}
	return false;
}

/* A walk by frame pointer can stray into data. A return address that is not in code ends the stack before it, and
 * is the cause unless the walk had a reason to go that way. */
static enum walk_end locate_all(struct unfinished *stack, enum walk_end end)
{
	struct stacks *stacks = stack->stacks;
	uint64_t time = stack->record->header.time;

	stacks->locations.len = 0;
	vec_each (address, &stack->trail.addresses) {
		const struct mapping *mapping = image_find(stack->image, *address, stack->mapped_at);

		if (awaits_likeness(stack, mapping, *address))
			return WALK_NOT_LOADED;
		bool is_code = mapping || is_jit_frame(&stack->trail, stacks->locations.len);
		if (is_code || !stacks->locations.len)
			vec_push(&stacks->locations,
				 window_add_location(stack->window, locate(stacks, stack->image, mapping, *address),
						     time));
		if (!is_code)
			return end == WALK_32_BIT || end == WALK_NO_BUDGET ? end : WALK_NO_MAPPING;
	}
	return end;
}

/* Frame pointers cannot show that their chain ended at an entry point, but the table can. */
static enum walk_end check_last_frame(struct unfinished *stack, enum walk_end end)
{
	const struct stacks *stacks = stack->stacks;
	struct unwind_rule rule = { 0 };

	if (!stacks->locations.len || end == WALK_32_BIT || end == WALK_TRUNCATED)
		return end;
	if (find_table_rule(stack, stack->trail.addresses.items[stacks->locations.len - 1], &rule) == WALK_NOT_LOADED)
		return stack->gives_up ? end : WALK_NOT_LOADED;
	return rule.kind == RULE_ENTRY ? WALK_WHOLE : end;
}

/* Most young processes end before a second sample, and telling BPF of one costs as much as a copy. */
static bool should_publish(const struct unfinished *stack)
{
	const struct user_stack_record *record = stack->record;
	struct image *image = stack->image;
	bool is_first = !image->was_copied;

	if (stack->stacks->options->unwind != UNWIND_AUTO ||
	    (record->end != WALK_NOT_LOADED && record->end != WALK_NO_BUDGET))
		return false;
	image->was_copied = true;
	return !is_first || record->header.time - image->born > YOUTH;
}

/* False if it must wait for a table or an errand. */
static bool finish(struct unfinished *stack)
{
	struct stacks *stacks = stack->stacks;
	const struct user_stack_record *record = stack->record;
	enum walk_end end = walk(stack);

	if (end == WALK_IN_JIT)
		end = WALK_NOT_LOADED;
	else
		stack->jit = RUNTIME_COUNT;
	if (end != WALK_NOT_LOADED)
		end = locate_all(stack, end);
	if (end != WALK_NOT_LOADED && stacks->options->unwind == UNWIND_FP)
		end = check_last_frame(stack, end);
	if (should_publish(stack))
		stacks->mirror->put_space(stacks->mirror->context, stack->image, record);
	if (end == WALK_NOT_LOADED)
		return false;
	struct merging merging = {
		.hosts = stacks->hosts,
		.codes = stacks->codes,
		.window = stack->window,
		.time = record->header.time,
		.show_interpreter = stacks->options->show_interpreter,
		.frames = stack->trail.frames.items,
		.count = stack->trail.frames.len,
		.stack_pointers = stack->trail.stack_pointers.items,
	};
	end = merge_runtime_frames(&merging, end, &stacks->locations);
	window_add_stack(stack->window, record->header.id, &stacks->locations, end, record->end == WALK_NOT_LOADED);
	return true;
}

/* The stack must stay where it is from here on. */
static void cross_if_need_be(struct unfinished *stack)
{
	if (stack->jit != RUNTIME_COUNT)
		crossing_begin(stack->stacks->codes, stack->record, copy_of(stack), stack->jit, &stack->trail);
}

void stacks_add_user(struct stacks *stacks, struct window *window, const struct user_stack_record *record, size_t size)
{
	struct sighting sighting = {
		record->pid,	    record->tid,	record->header.time,
		record->layout,	    record->token,	record->mount_namespace,
		record->root_mount, record->kernel_pid,
	};
	struct unfinished stack = { stacks, window, processes_find(stacks->processes, &sighting), record };
	const struct copy *copy = table_get(&stacks->copies, &record->header.id);

	stack.mapped_at = image_time_of(stack.image, record->header.time, stacks->trusts_tokens ? record->token : 0);
	hosts_examine(stacks->hosts, stack.image, record->layout, record->token);
	if (record->breed && image_is_stock(stack.image) && !hosts_find(stacks->hosts, record->pid, record->layout))
		stacks->mirror->set_known(stacks->mirror->context, record->breed, true);
	if (copy) {
		stack.copy = *copy;
		table_remove(&stacks->copies, &record->header.id);
		for (size_t i = 0; i < ARRAY_LEN(record->code); i++)
			add_piece(&stack.copy, record->code[i].address, record->code[i].words,
				  sizeof(record->code[i].words));
	}
	stack.gives_up = stacks->pending_bytes + stack.copy.bytes.capacity > stacks->pending_limit;
	stack.trail = stacks->spare;
	stacks->spare = (struct trail){ 0 };
	begin_trail(&stack.trail, record);
	if (finish(&stack)) {
		stacks->spare = stack.trail;
		vec_free(&stack.copy.bytes);
		return;
	}
	image_retain(stack.image);
	stack.record = mem_copy(record, size);
	stacks->pending_bytes += stack.copy.bytes.capacity;
	tables_hurry(stacks->tables, stacks->pending_bytes > BACKLOG);
	vec_push(&stacks->pending, mem_copy(&stack, sizeof(stack)));
	cross_if_need_be(vec_last(&stacks->pending));
}

void stacks_retry(struct stacks *stacks, bool give_up)
{
	size_t kept = 0;

	vec_each (slot, &stacks->pending) {
		struct unfinished *stack = *slot;

		bool may_go_on = !stack->trail.is_crossing &&
				 (give_up || !stack->awaited || !tables_is_building(stacks->tables, stack->awaited));

		stack->gives_up = give_up;
		if (may_go_on && finish(stack)) {
			release_pending(stacks, stack);
			continue;
		}
		if (may_go_on)
			cross_if_need_be(stack);
		stacks->pending.items[kept++] = stack;
	}
	stacks->pending.len = kept;
	tables_hurry(stacks->tables, stacks->pending_bytes > BACKLOG);
}

bool stacks_are_pending(const struct stacks *stacks, const struct window *window)
{
	vec_each (stack, &stacks->pending) {
		if ((*stack)->window == window)
			return true;
	}
	return false;
}

uint64_t stacks_oldest_pending(const struct stacks *stacks)
{
	return stacks->pending.len ? stacks->pending.items[0]->record->header.time : TIME_NEVER;
}

void stacks_drop_orphans(struct stacks *stacks, uint32_t window_number)
{
	for (size_t i = stacks->copies.len; i-- > 0;) {
		struct copy *copy = table_value(&stacks->copies, i);
		uint64_t id = *(const uint64_t *)table_key(&stacks->copies, i);

		if (copy->window != window_number)
			continue;
		vec_free(&copy->bytes);
		table_remove(&stacks->copies, &id);
	}
}
