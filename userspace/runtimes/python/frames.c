#include "runtimes/python/frames.h"

#include "runtimes/python/code.h"

#include <sys/uio.h>

#define PYTHON_MODULE "[python]"
#define MARKER_UNREAD "[unreadable Python code]"

/* The frames that one call of the eval loop is running. */
struct run {
	size_t native; /* the number of the loop's frame; that of no frame if the native walk ended before it */
	const __u64 *words, *end;
};
struct run_vec VEC(struct run);

static bool read_live(void *context, uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)address, size };

	return process_vm_readv(*(pid_t *)context, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

void python_frames_add_code(struct window *window, const struct python_record *record, size_t size)
{
	const struct python_snapshot *snapshot = &record->snapshot;
	struct python_code *code = table_put(&window->python_codes, &snapshot->key, NULL);
	pid_t tid = (pid_t)record->tid;

	if (!code->name)
		python_code_from_snapshot(&snapshot->layout, snapshot, &(struct python_memory){ read_live, &tid },
					  size >= sizeof(*record), code);
}

static void add_frame(struct window *window, uint64_t word, uint64_t time, struct u32_vec *locations)
{
	uint64_t key = word & PYTHON_KEY_MASK;
	uint32_t instruction = word & PYTHON_NO_INSTRUCTION;
	const struct python_code *code = table_get(&window->python_codes, &key);
	struct profile *named = window->named;
	struct location location = { LOCATION_NAMED };

	if (code && code->is_shim)
		return;
	if (code && code->name) {
		struct frame frame = {
			.name = profile_add_string(named, code->name),
			.module = profile_add_string(named, PYTHON_MODULE),
			.file = profile_add_string(named, code->file),
			.start_line = code->first_line,
			.line = instruction == PYTHON_NO_INSTRUCTION ? 0 : python_code_line(code, instruction),
			.kind = FRAME_INTERPRETED,
		};

		location.address = profile_add_frame(named, &frame);
	} else {
		location.address = profile_add_marker(named, MARKER_UNREAD);
	}
	vec_push(locations, window_add_location(window, location, time));
}

/* A frame that BPF walked has a stack pointer of 0 here, and has been ruled out unless it is the last. */
static size_t place_anchor(uint64_t word, const uint64_t *stack_pointers, size_t depth)
{
	uint64_t value = word & (PYTHON_ANCHOR_PLACED - 1);

	if (word & PYTHON_ANCHOR_PLACED)
		return value < depth ? value : depth;
	for (size_t i = 0; i + 1 < depth; i++) {
		if (stack_pointers[i] <= value && value < stack_pointers[i + 1])
			return i;
	}
	return depth;
}

/* The runs of several interpreters come one interpreter after the other. */
static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return COMPARE(a->native, b->native) ?: COMPARE(a->words, b->words);
}

static void find_runs(const struct user_stack_record *record, const uint64_t *stack_pointers, size_t depth,
		      struct run_vec *runs)
{
	const __u64 *start = record->words + record->depth, *end = start + record->extra;

	for (const __u64 *word = start; word < end; word++) {
		if (*word & PYTHON_ANCHOR) {
			vec_push(runs, (struct run){ place_anchor(*word, stack_pointers, depth), start, word });
			start = word + 1;
		}
	}
	vec_sort(runs, compare_runs);
}

/* Decides which native frames to keep, from the leaf to the root. */
struct sieve {
	struct pythons *pythons;
	bool show_interpreter, is_whole;
	bool after_loop, is_astray;
};

static bool keeps(struct sieve *sieve, const struct location *location, bool is_loop, bool is_last)
{
	/* `python -X perf` calls the loop through a trampoline that only repeats the function's name. Where that keeps
	 * no frame pointer, the walk has gone on to frames that are left from earlier calls. */
	bool is_trampoline = sieve->after_loop && location->kind == LOCATION_ANONYMOUS;

	sieve->after_loop = is_loop;
	sieve->is_astray |= is_trampoline && !sieve->is_whole;
	if (is_trampoline || sieve->is_astray)
		return false;
	if (sieve->show_interpreter || (is_last && sieve->is_whole))
		return true;
	return !is_loop && !(location->kind == LOCATION_FILE && pythons_is_interpreter(sieve->pythons, location->file));
}

enum walk_end python_frames_merge(struct pythons *pythons, struct window *window,
				  const struct user_stack_record *record, const uint64_t *stack_pointers,
				  bool show_interpreter, enum walk_end end, struct u32_vec *locations)
{
	uint64_t last = record->extra ? record->words[record->depth + record->extra - 1] : PYTHON_WORD_BROKEN;
	AUTO_VEC struct run_vec runs = { 0 };
	AUTO_VEC struct u32_vec natives = { 0 };

	/* A chain that was caught while it changed may hold anything. The native frames are still true. */
	if (last == PYTHON_WORD_BROKEN)
		return end;
	find_runs(record, stack_pointers, locations->len, &runs);
	if (!runs.len)
		return end;
	vec_append(&natives, locations->items, locations->len);
	locations->len = 0;

	struct sieve sieve = { pythons, show_interpreter, end == WALK_WHOLE };
	const struct run *run = runs.items, *runs_end = runs.items + runs.len;
	for (size_t i = 0; i <= natives.len; i++) {
		bool is_loop = run < runs_end && run->native == i;

		for (; run < runs_end && run->native == i; run++) {
			for (const __u64 *word = run->words; word < run->end; word++)
				add_frame(window, *word, record->header.time, locations);
		}
		if (run == runs_end && last == PYTHON_WORD_TOO_DEEP)
			return WALK_TRUNCATED;
		if (i < natives.len &&
		    keeps(&sieve, window_location(window, natives.items[i]), is_loop, i + 1 == natives.len))
			vec_push(locations, natives.items[i]);
	}
	return end;
}
