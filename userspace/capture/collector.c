#include "capture/collector.h"

#include "arch/arch.h"
#include "base/text.h"
#include "capture/overhead.h"
#include "unwind/walk.h"

#define CAUSE_RING_FULL "ring buffer full"
#define CAUSE_TOO_MANY_THREADS "too many waiting threads"
#define CAUSE_NO_RECORD "stack not received"
#define NO_SAMPLE UINT32_MAX
/* Counts that are held back keep their processes' files and folders open, so those that have ended must be let go. */
#define WINDOWS_BETWEEN_RETRIES 16
/* A name that comes later than this tells little of when its code came. */
#define DATED_FOR (10 * NS_PER_S)
/* Bytes that are held back: before the first early retry, for names that nothing promises, and for any. */
enum { FEW_HELD = 2 << 20, MOST_HELD_ON_CHANCE = 8 << 20, MOST_HELD = 64 << 20 };

/* The adding of one window. */
struct pass {
	struct collector *collector;
	const struct window *window;
	const struct ledger *ledger;
	struct profile *profile;
	struct namer namer;
	struct u32_vec frames;
	struct u32_vec threads; /* for each of the window's: its number in the profile plus 1, or 0 */
};

void collector_init(struct collector *collector, const struct capture_options *options)
{
	*collector = (struct collector){ options, symbolizer_create(&options->symbols) };
	collector->runtimes.options = (struct runtime_options){ options->show_interpreter, options->symbols.signatures,
								options->symbols.lines, options->symbols.no_inline };
	thread_names_init(&collector->thread_names);
	each_runtime (runtime, create)
		collector->runtimes.of[runtime_kind_of(runtime)] = runtime->create(&collector->runtimes.options);
}

void collector_deinit(struct collector *collector)
{
	window_destroy(collector->held);
	cgroup_names_deinit(&collector->cgroups);
	thread_names_deinit(&collector->thread_names);
	each_runtime (runtime, destroy)
		runtime->destroy(collector->runtimes.of[runtime_kind_of(runtime)]);
	symbolizer_destroy(collector->symbolizer);
}

static void push_marker(struct pass *pass, const char *name)
{
	vec_push(&pass->frames, profile_add_marker(pass->profile, name));
}

static const char *name_at(const struct pass *pass, size_t index)
{
	return profile_string(pass->profile, profile_frame(pass->profile, pass->frames.items[index])->name);
}

/* The command line as ps shows it, or else the name. */
static string_id add_process_name(struct interner *strings, const struct thread_record *record)
{
	const struct title *title = &record->title;
	size_t size = title->is_one_string ? strnlen(title->text, sizeof(title->text)) : sizeof(title->text);
	char text[sizeof(title->text) + sizeof("...")];

	for (size_t i = 0; i < size; i++)
		text[i] = title->text[i] ?: ' ';
	while (size && text[size - 1] == ' ')
		size--;
	if (size == sizeof(title->text))
		size = (size_t)(stpcpy(text + size, "...") - text);
	return size ? interner_add(strings, text, size)
		    : interner_add(strings, record->process, strnlen(record->process, COMM_SIZE));
}

static uint32_t add_thread(struct pass *pass, uint32_t index)
{
	const struct thread_record *record = table_value(&pass->window->threads, index);
	struct interner *strings = &pass->profile->strings;

	if (!pass->threads.items[index]) {
		const char *own_name = thread_names_find(&pass->collector->thread_names, record);
		struct thread thread = {
			.pid = record->pid,
			.tid = record->tid,
			.process = add_process_name(strings, record),
			.name = own_name ? interner_add_string(strings, own_name)
					 : interner_add(strings, record->name, strnlen(record->name, COMM_SIZE)),
		};

		cgroup_names_label(&pass->collector->cgroups, record->cgroup_id, pass->profile, &thread);
		pass->threads.items[index] = profile_add_thread(pass->profile, &thread) + 1;
	}
	return pass->threads.items[index] - 1;
}

/* A stack taken at a tracepoint ends in the tracing machinery and our own program. */
static void cut_tracing_frames(struct pass *pass, size_t first)
{
	static const char *const prefixes[] = { "trace_sched_",	      "do_trace_sched_", "traceiter_",
						"bpf_trace_sched_",   "bpf_trace_run",	 "perf_trace_",
						"do_perf_trace_",     "perf_syscall_",	 "trace_syscall_",
						"syscall_trace_enter" };

	for (size_t i = first; i < pass->frames.len; i++) {
		const char *name = name_at(pass, i);

		for (size_t prefix = 0; prefix < ARRAY_LEN(prefixes); prefix++) {
			if (text_starts_with(name + strspn(name, "_"), prefixes[prefix]))
				pass->frames.len = i;
		}
	}
}

/* What the kernel does for a probe is not the probed function's own time. */
static void mark_probe_overhead(struct pass *pass, size_t first)
{
	for (size_t i = first; i < pass->frames.len; i++) {
		const char *name = name_at(pass, i);

		if (strstr(name, "uprobe") || arch_is_probe_trap(name)) {
			pass->frames.len = first;
			push_marker(pass, MARKER_PROBE_OVERHEAD);
			return;
		}
	}
}

static bool is_probe_skid(const struct pass *pass, const struct raw_stack *user)
{
	return pass->profile->metrics.items[pass->ledger->weight].unit == UNIT_NANOSECONDS && user->locations &&
	       table_index(&pass->window->probe_skid, window_path(pass->window, user).frames) != TABLE_ABSENT;
}

static void push_kernel_part(struct pass *pass, const struct raw_stack *kernel, enum count_kind kind)
{
	const struct capture_options *options = pass->collector->options;
	size_t first = pass->frames.len;

	if (kernel->end == WALK_TRUNCATED)
		push_marker(pass, MARKER_TRUNCATED);
	namer_append(&pass->namer, kernel, (struct interval){ 0 }, &pass->frames);
	if (count_is_wait(kind) || event_is_tracepoint(options->event))
		cut_tracing_frames(pass, first);
	else if (options_have_probes(options))
		mark_probe_overhead(pass, first);
}

/* In place of the function that turned interrupts on again. */
static void mark_own_time(struct pass *pass)
{
	while (pass->frames.len && profile_frame(pass->profile, pass->frames.items[--pass->frames.len])->inlined)
		;
	if (pass->frames.len && text_starts_with(name_at(pass, pass->frames.len - 1), "finish_task_switch"))
		pass->frames.len--;
	push_marker(pass, MARKER_PROBE_OVERHEAD);
}

/* False if it lacks a name that may yet appear. */
static bool push_user_part(struct pass *pass, const struct raw_stack *user, const struct count_key *key)
{
	if (user->end != WALK_WHOLE)
		push_marker(pass, user->end == WALK_TRUNCATED ? MARKER_TRUNCATED : MARKER_INCOMPLETE);
	return namer_append(&pass->namer, user, window_moment(pass->window, key), &pass->frames);
}

static void push_waker_marker(struct pass *pass, const char *name)
{
	AUTO_FREE char *marker = mem_printf(MARKER_WAKER_PREFIX "%s]", name);

	push_marker(pass, marker);
}

/* A target's main thread goes by its process's name, which may be a title. */
static void push_waking_thread(struct pass *pass, const struct waker_record *waker)
{
	const struct thread_record *record = table_get(&pass->window->threads, &waker->key.thread);
	const char *own_name = record ? thread_names_find(&pass->collector->thread_names, record) : NULL;
	AUTO_FREE char *name = mem_copy(waker->name, sizeof(waker->name));

	if (record && record->pid == record->tid)
		own_name = profile_string(pass->profile, add_process_name(&pass->profile->strings, record));
	push_waker_marker(pass, own_name ?: name);
}

/* An interrupt has nothing to do with the thread that it happened to stop. False as above. */
static bool push_waker(struct pass *pass, uint64_t id)
{
	const struct waker_record *waker = table_get(&pass->window->wakers, &id);
	const struct raw_stack *user = waker ? table_get(&pass->window->stacks, &waker->key.user_stack) : NULL;
	const struct raw_stack *kernel = waker ? table_get(&pass->window->stacks, &waker->key.kernel_stack) : NULL;
	AUTO_VEC struct u32_vec in_kernel = { 0 };
	size_t first = pass->frames.len, entry = first;

	if (!kernel) {
		push_waker_marker(pass, "an unknown thread");
		return true;
	}
	push_kernel_part(pass, kernel, waker->key.kind);
	while (entry < pass->frames.len && !arch_is_interrupt_entry(name_at(pass, entry)))
		entry++;
	bool is_interrupt = entry < pass->frames.len;
	entry = is_interrupt ? entry : first;
	if (!pass->collector->options->user_only)
		vec_append(&in_kernel, pass->frames.items + entry, pass->frames.len - entry);
	pass->frames.len = first;
	if (is_interrupt)
		push_waker_marker(pass, "an interrupt");
	else
		push_waking_thread(pass, waker);
	if (!is_interrupt && user && !push_user_part(pass, user, &waker->key))
		return false;
	vec_append(&pass->frames, in_kernel.items, in_kernel.len);
	return true;
}

static void push_leaf(struct pass *pass, enum count_kind kind)
{
	static const char *const markers[COUNT_KINDS] = {
		[COUNT_BLOCKED] = MARKER_BLOCKED,
		[COUNT_UNINTERRUPTIBLE] = MARKER_UNINTERRUPTIBLE,
		[COUNT_RUNNABLE] = MARKER_RUNNABLE,
		[COUNT_WOKEN] = MARKER_RUNNABLE,
	};

	/* A function's first instruction may belong to one that was inlined into it. */
	while (kind >= COUNT_CALL && pass->frames.len && profile_frame(pass->profile, vec_last(&pass->frames))->inlined)
		pass->frames.len--;
	if (markers[kind])
		push_marker(pass, markers[kind]);
	else if (!pass->frames.len && pass->collector->options->kernel_only)
		push_marker(pass, "[user code]");
	else if (!pass->frames.len)
		push_marker(pass, "[kernel code]");
}

/* The first frames are the marker, if there is one, and the outermost frame that the walk reached. */
static void account_user_stack(struct pass *pass, const struct raw_stack *user, double count)
{
	struct profile_info *info = &pass->profile->info;

	info->user_stacks += count;
	info->copied += user->was_copied ? count : 0;
	if (user->end == WALK_WHOLE || count == 0)
		return;
	string_id module = pass->frames.len > 1 ? profile_frame(pass->profile, pass->frames.items[1])->module : 0;
	profile_add_tally(&info->incomplete, profile_add_string(pass->profile, walk_end_text(user->end)), module,
			  count);
}

static uint32_t enter_stackless(struct pass *pass, uint32_t marker, const char *owner, enum count_kind kind,
				const struct sums *sums)
{
	pass->frames.len = 0;
	vec_push(&pass->frames, marker);
	return ledger_enter(pass->ledger, ledger_stand_in(pass->ledger, owner), &pass->frames, kind, sums);
}

static uint32_t enter_loss(struct pass *pass, const char *cause, enum count_kind kind, const struct sums *sums)
{
	if (kind < COUNT_CALL && sums->count > 0)
		profile_add_tally(&pass->profile->info.lost, profile_add_string(pass->profile, cause), 0, sums->count);
	return enter_stackless(pass, ledger_loss_marker(pass->ledger, cause), "[lost]", kind, sums);
}

/* Returns the sample's number, or NO_SAMPLE if it lacks a name that may yet appear. */
static uint32_t enter_count(struct pass *pass, const struct count_key *key, const struct sums *sums)
{
	const struct raw_stack *user = table_get(&pass->window->stacks, &key->user_stack);
	const struct raw_stack *kernel = table_get(&pass->window->stacks, &key->kernel_stack);
	uint32_t thread = table_index(&pass->window->threads, &key->thread);

	if (!key->thread)
		return enter_loss(pass, CAUSE_RING_FULL, key->kind, sums);
	if (thread == TABLE_ABSENT || (key->user_stack && !user) || (key->kernel_stack && !kernel))
		return enter_loss(pass, CAUSE_NO_RECORD, key->kind, sums);
	pass->frames.len = 0;
	if (user && !push_user_part(pass, user, key))
		return NO_SAMPLE;
	if (kernel)
		push_kernel_part(pass, kernel, key->kind);
	else if (user && key->kind == COUNT_EVENT && is_probe_skid(pass, user))
		push_marker(pass, MARKER_PROBE_OVERHEAD);
	if (key->kind == COUNT_EVENT && key->probe == KEY_IS_OVERHEAD)
		mark_own_time(pass);
	if (key->waker && !push_waker(pass, key->waker))
		return NO_SAMPLE;
	if (user && key->kind < COUNT_CALL)
		account_user_stack(pass, user, sums->count);
	push_leaf(pass, key->kind);
	return ledger_enter(pass->ledger, add_thread(pass, thread), &pass->frames, key->kind, sums);
}

static void enter_counts(struct pass *pass)
{
	const struct window *window = pass->window;
	AUTO_VEC struct u32_vec samples = { 0 };
	AUTO_VEC struct u32_vec awaited = { 0 };

	for (uint32_t i = 0; i < window->counts.len; i++) {
		const struct sums *sums = table_value(&window->counts, i);
		const struct count_key *key = table_key(&window->counts, i);
		/* Each window has all that is held, and only a profile's last one counts. */
		bool is_empty = (sums->count == 0 && sums->weight == 0) ||
				(key->kind == COUNT_HELD && pass->namer.patience != PATIENCE_NONE);

		vec_push(&samples, is_empty ? NO_SAMPLE : enter_count(pass, key, sums));
		if (!is_empty && vec_last(&samples) == NO_SAMPLE)
			vec_push(&awaited, i);
	}
	vec_each (tick, &window->ticks) {
		if (tick->count < samples.len && samples.items[tick->count] != NO_SAMPLE)
			ledger_tick(pass->ledger, samples.items[tick->count], tick->time, tick->weight);
	}
	if (awaited.len && !pass->collector->held)
		pass->collector->held = window_create(0);
	if (awaited.len)
		window_keep(pass->collector->held, window, &awaited,
			    window->ended > DATED_FOR ? window->ended - DATED_FOR : 0);
}

/* Only the window in which these fell is known. */
static void spread_ticks(const struct pass *pass, uint32_t sample, const struct total *total)
{
	const struct window *window = pass->window;

	for (uint64_t i = 0; pass->collector->options->timeline && i < total->count; i++)
		ledger_tick(pass->ledger, sample, window->began + (window->ended - window->began) / total->count * i,
			    (double)total->weight / (double)total->count);
}

static struct sums sums_of(const struct total *total)
{
	return (struct sums){ (double)total->count, (double)total->weight };
}

/* Lost calls are entered with their functions, from the probes' own totals. */
static void enter_totals(struct pass *pass)
{
	const struct side_totals *totals = &pass->window->totals;
	struct sums outside = sums_of(&totals->outside);

	pass->profile->info.taken += (double)totals->taken;
	if (totals->outside.count) {
		uint32_t marker = profile_add_marker(pass->profile, MARKER_OUTSIDE);

		spread_ticks(pass, enter_stackless(pass, marker, "[outside]", COUNT_EVENT, &outside), &totals->outside);
	}
	for (int kind = 0; kind < COUNT_KINDS; kind++) {
		struct sums lost = sums_of(&totals->lost[kind]);

		if (kind == COUNT_CALL || (lost.count == 0 && lost.weight == 0))
			continue;
		uint32_t sample = enter_loss(pass, CAUSE_RING_FULL, kind, &lost);
		if (kind != COUNT_BYTES)
			spread_ticks(pass, sample, &totals->lost[kind]);
	}
	if (totals->untracked_waits)
		enter_loss(pass, CAUSE_TOO_MANY_THREADS, COUNT_BLOCKED,
			   &(struct sums){ (double)totals->untracked_waits });
}

static void add_window(struct collector *collector, const struct window *window, const struct ledger *ledger,
		       enum patience patience)
{
	struct pass pass = { collector, window, ledger, ledger->profile };

	pass.namer = (struct namer){ collector->symbolizer, &collector->runtimes, window, ledger->profile, patience };
	namer_init(&pass.namer);
	vec_resize(&pass.threads, window->threads.len);
	enter_counts(&pass);
	enter_totals(&pass);
	namer_deinit(&pass.namer);
	vec_free(&pass.frames);
	vec_free(&pass.threads);
}

static void retry_held(struct collector *collector, const struct ledger *ledger, bool more_to_come)
{
	size_t bytes = window_bytes(collector->held);
	bool is_overfull = bytes > MOST_HELD;

	if (more_to_come && collector->windows % WINDOWS_BETWEEN_RETRIES && !is_overfull &&
	    bytes < FEW_HELD + 2 * collector->held_after_retry)
		return;
	struct window *held = TAKE(collector->held);
	enum patience patience = bytes > MOST_HELD_ON_CHANCE ? PATIENCE_LITTLE : PATIENCE_FULL;

	add_window(collector, held, ledger, more_to_come && !is_overfull ? patience : PATIENCE_NONE);
	window_destroy(held);
	collector->held_after_retry = collector->held ? window_bytes(collector->held) : 0;
	if (is_overfull)
		profile_add_once(ledger->profile, &ledger->profile->info.notes,
				 "Too many stacks were waiting for a perf map, so some have [anonymous code] though it "
				 "may have come later.");
}

void collector_add(struct collector *collector, const struct window *window, const struct ledger *ledger,
		   bool more_to_come)
{
	vec_each (change, &window->kernel_changes)
		symbolizer_kernel_change(collector->symbolizer, change->address, change->size, change->name,
					 change->added, change->time);
	each_runtime (runtime, begin_window)
		runtime->begin_window(collector->runtimes.of[runtime_kind_of(runtime)]);
	collector->windows++;
	thread_names_update(&collector->thread_names, &window->thread_names);
	add_window(collector, window, ledger, more_to_come ? PATIENCE_FULL : PATIENCE_NONE);
	if (collector->held)
		retry_held(collector, ledger, more_to_come);
}

void collector_print_advice(const struct collector *collector, const struct profile *profile)
{
	symbolizer_print_advice(collector->symbolizer, profile);
	each_runtime (runtime, advise)
		runtime->advise(collector->runtimes.of[runtime_kind_of(runtime)], profile);
}
