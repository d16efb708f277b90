#include "capture/hosting/merge.h"

struct runs {
	struct VEC(struct run) all;
	uint32_t runtimes, too_deep; /* bits */
};

/* A frame that BPF walked has a stack pointer of 0 here, and has been ruled out unless it is the last. */
static size_t place(const struct runtime_frame *last, const uint64_t *stack_pointers, size_t depth)
{
	if (last->tag == TAG_LOOP)
		return depth;
	if (last->tag != TAG_ANCHOR)
		return last->native < depth ? last->native : depth;
	for (size_t i = 0; i + 1 < depth; i++) {
		if (stack_pointers[i] <= last->code && last->code < stack_pointers[i + 1])
			return i;
	}
	return depth;
}

/* The runs of several runtimes, or interpreters of one, come one after the other. */
static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return COMPARE(a->native, b->native) ?: COMPARE(a->first, b->first);
}

static void find_runs(const struct merging *merging, size_t depth, struct runs *runs)
{
	const struct runtime_frame *first = merging->frames, *end = first + merging->count;
	uint32_t broken = 0;

	/* A chain that was caught while it changed may hold anything. The native frames are still true. */
	for (const struct runtime_frame *frame = first; frame < end; frame++)
		broken |= (uint32_t)(frame->tag == TAG_BROKEN) << frame->runtime;
	for (const struct runtime_frame *frame = first; frame < end; frame++) {
		if (frame->tag == TAG_FRAME)
			continue;
		if (frame->tag == TAG_TOO_DEEP) {
			runs->too_deep |= 1U << frame->runtime;
		} else if (!(broken >> frame->runtime & 1)) {
			vec_push(&runs->all, { place(frame, merging->stack_pointers, depth), first,
					       frame + (frame->tag == TAG_JIT_FRAME || frame->tag == TAG_LABEL) });
			runs->runtimes |= 1U << frame->runtime;
		}
		first = frame + 1;
	}
}

/* The innermost file that holds the runtime is taken to be the one that is running. */
static void let_runtime_place(const struct merging *merging, const struct u32_vec *natives, struct placing *placing)
{
	enum runtime_kind kind = placing->runs->first->runtime;
	uint64_t addresses[MAX_USER_FRAMES];
	const struct file *own = NULL;

	for (size_t i = 0; i < placing->depth; i++) {
		const struct location *native = window_location(merging->window, natives->items[i]);
		const struct file *file = native->kind == LOCATION_FILE ? native->file : NULL;

		if (!own && file && (placing->found = hosts_recognition(merging->hosts, file, kind)))
			own = file;
		addresses[i] = own && file == own
				       ? native->address - placing->found->text_offset + placing->found->text_address
				       : NATIVE_IS_FOREIGN;
	}
	placing->addresses = addresses;
	runtime_table[kind]->place(placing);
	placing->addresses = NULL;
}

/* A whole stack has no callers, so a run that has no place in it is not this stack's: coroutines that have stacks of
 * their own switch the chain and the stack one after the other. If that is the innermost run, the others can have found
 * a place only by chance. */
static void drop_strays(struct placing *placing)
{
	bool is_stray = placing->runs->native == placing->depth;

	for (struct run *run = placing->runs; run < placing->runs + placing->count; run++) {
		if (is_stray || run->native == placing->depth)
			run->native = RUN_IS_DROPPED;
	}
}

static void settle_runs(const struct merging *merging, const struct u32_vec *natives, bool is_whole, struct runs *runs)
{
	for (struct run *run = runs->all.items, *end = run + runs->all.len; run < end;) {
		struct placing placing = { .depth = natives->len, .is_whole = is_whole, .runs = run };
		enum runtime_kind kind = run->first->runtime;

		for (; run < end && run->first->runtime == kind; run++)
			placing.count++;
		if (runtime_table[kind]->place && natives->len <= MAX_USER_FRAMES)
			let_runtime_place(merging, natives, &placing);
		if (is_whole)
			drop_strays(&placing);
	}
	vec_sort(&runs->all, compare_runs);
	while (runs->all.len && vec_last(&runs->all).native == RUN_IS_DROPPED)
		runs->all.len--;
}

/* Decides which native frames to keep, from the leaf to the root. */
struct sieve {
	const struct merging *merging;
	uint32_t runtimes;
	bool is_whole;
	bool after_loop, is_astray;
};

/* `loop` is the runtime whose run stands in for this frame, or NULL. */
static bool keeps(struct sieve *sieve, const struct location *location, const struct runtime *loop, bool is_last)
{
	/* Where a trampoline keeps no frame pointer, the walk has gone on to frames that are left from earlier calls.
	 */
	bool is_trampoline = sieve->after_loop && location->kind == LOCATION_ANONYMOUS;

	sieve->after_loop = loop && loop->has_trampolines;
	sieve->is_astray |= is_trampoline && !sieve->is_whole;
	if (is_trampoline || sieve->is_astray || (loop && location->kind != LOCATION_FILE))
		return false;
	if (sieve->merging->show_interpreter || (is_last && sieve->is_whole))
		return true;
	return !loop && !(location->kind == LOCATION_FILE &&
			  hosts_is_interpreter(sieve->merging->hosts, location->file, sieve->runtimes));
}

static void add_run(const struct merging *merging, const struct run *run, struct u32_vec *locations)
{
	for (const struct runtime_frame *frame = run->first; frame < run->end; frame++) {
		struct location location = { frame->tag == TAG_LABEL ? LOCATION_LABEL : LOCATION_RUNTIME,
					     frame->position,
					     { .code = codes_find(merging->codes, frame) } };

		vec_push(locations, window_add_location(merging->window, location, merging->time));
	}
}

/* A chain's functions are called by the interpreter's loop. A JIT's function calls the native code that it stands in
 * for. */
static void add_native_frame(struct sieve *sieve, const struct run *first, const struct run *end, uint32_t native,
			     bool is_last, struct u32_vec *locations)
{
	const struct location *location = window_location(sieve->merging->window, native);
	bool is_label = first < end && first->first->tag == TAG_LABEL,
	     is_anonymous = location->kind == LOCATION_ANONYMOUS;
	bool is_kept = keeps(sieve, location, first < end && !is_label ? runtime_table[end[-1].first->runtime] : NULL,
			     is_last);
	bool is_callee = first < end && first->first->tag != TAG_FRAME;

	if (is_kept && is_callee)
		vec_push(locations, native);
	for (const struct run *run = first; run < end && (!is_label || (is_kept && is_anonymous)); run++)
		add_run(sieve->merging, run, locations);
	if (is_kept && !is_callee)
		vec_push(locations, native);
}

static enum walk_end interleave(const struct merging *merging, const struct runs *runs, enum walk_end end,
				const struct u32_vec *natives, struct u32_vec *locations)
{
	struct sieve sieve = { merging, runs->runtimes, end == WALK_WHOLE };
	const struct run *run = runs->all.items, *runs_end = run + runs->all.len, *cut = NULL;

	vec_each (each, &runs->all)
		cut = runs->too_deep >> each->first->runtime & 1 ? each + 1 : cut;
	for (size_t i = 0; i <= natives->len; i++) {
		const struct run *first = run;

		while (run < runs_end && run->native == i)
			run++;
		if (i < natives->len && (!cut || run < cut)) {
			add_native_frame(&sieve, first, run, natives->items[i], i + 1 == natives->len, locations);
			continue;
		}
		for (; first < run; first++) {
			if (first->first->tag != TAG_LABEL)
				add_run(merging, first, locations);
		}
		if (cut && run >= cut)
			return WALK_TRUNCATED;
	}
	return end;
}

enum walk_end merge_runtime_frames(const struct merging *merging, enum walk_end end, struct u32_vec *locations)
{
	struct runs runs = { 0 };

	find_runs(merging, locations->len, &runs);
	if (runs.all.len)
		settle_runs(merging, locations, end == WALK_WHOLE, &runs);
	if (runs.all.len) {
		AUTO_VEC struct u32_vec natives = *locations;

		*locations = (struct u32_vec){ 0 };
		end = interleave(merging, &runs, end, &natives, locations);
	}
	vec_free(&runs.all);
	return end;
}

void merge_check_steps(struct window *window)
{
	AUTO_FREE bool *is_refuted = NULL;

	for (uint32_t i = 0; i < window->locations.len; i++) {
		const struct location *location = window_location(window, i);

		if (location->kind != LOCATION_RUNTIME || !code_refutes(location->code, (uint32_t)location->address))
			continue;
		is_refuted = is_refuted ?: mem_array(window->locations.len, sizeof(*is_refuted));
		is_refuted[i] = true;
	}
	for (size_t i = 0; is_refuted && i < window->stacks.len; i++) {
		struct raw_stack *stack = table_value(&window->stacks, i);
		struct stack path = window_path(window, stack);
		size_t depth = 0;

		while (depth < path.depth && !is_refuted[path.frames[depth]])
			depth++;
		if (depth == path.depth)
			continue;
		stack->locations = interner_add(&window->paths, path.frames, (depth + 1) * sizeof(*path.frames));
		stack->end = WALK_JIT_UNSURE;
	}
}
