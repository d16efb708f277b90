/* The runtimes' walkers, as BPF has them, and all that the host reads for them. The input is a byte of choices and then
 * a stream, which repeats. That gives a process's entry in the map of runtimes, and a thread's registers. Memory either
 * is the input from address 0, or answers each read from the stream, as a process that keeps changing it would. */
#include "base/cursor.h"
#include "base/memory.h"
#include "runtimes/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LARGEST_READ = 4096, MOST_READS = 2000 };

struct fuzzed {
	struct runtime_walk walk;
	struct cursor memory;
	bool changes;
	size_t reads_left;
	struct memory reader;
	struct thread_memory thread;
};

struct stack_reader {
	struct fuzzed *fuzzed;
};

static void take_from_stream(struct cursor *stream, uint8_t *to, size_t size)
{
	for (size_t count; size; size -= count, to += count) {
		stream->at %= stream->size;
		count = size < cursor_left(stream) ? size : cursor_left(stream);
		memcpy(to, cursor_take(stream, count), count);
	}
}

static bool read_input(void *context, uint64_t address, void *to, size_t size)
{
	struct fuzzed *fuzzed = context;
	struct cursor input = fuzzed->memory;

	if (!fuzzed->reads_left || size > LARGEST_READ)
		return false;
	fuzzed->reads_left--;
	input.at = address % input.size;
	take_from_stream(fuzzed->changes ? &fuzzed->memory : &input, to, size);
	return true;
}

static bool target_read(const struct target *target, bool is_current, void *to, __u32 size, __u64 address)
{
	memset(to, 0, size);
	return read_input(target->walk, address, to, size);
}

static bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	return read_input(reader->fuzzed, address, value, sizeof(*value));
}

static bool code_is_known(struct runtime_walk *walk, __u64 key)
{
	return walk->count > 4;
}

static void code_send(struct runtime_walk *walk, struct code_record *record, __u64 size)
{
	const struct runtime *runtime = runtime_table[record->runtime];
	void *kept = NULL;
	void *code = runtime->decode(
		&(struct decoding){ &((struct fuzzed *)walk)->reader, &walk->process, record, size, &kept });
	AUTO(profile) profile = code ? profile_create() : NULL;
	AUTO_VEC struct u32_vec frames = { 0 };

	for (uint32_t position = 0; code && position < 1024; position = position * 2 + 1)
		runtime->frames(code, position, &(struct runtime_options){ .lines = true }, profile, &frames);
	if (code && runtime->refutes)
		runtime->refutes(code, 0);
	if (code)
		runtime->discard(code);
	if (kept)
		runtime->discard_kept(kept);
}

static struct thread_memory *thread_memory_of(const struct runtime_walk *walk)
{
	return &((struct fuzzed *)walk)->thread;
}

static __u64 walker_clock(void)
{
	return 1;
}

static bool lesson_find(struct runtime_walk *walk, enum runtime_kind runtime, __u64 key,
			const struct unwind_state *state)
{
	walk->lesson = (struct lesson){ 0 };
	runtime_table[runtime]->teach(&((struct fuzzed *)walk)->reader, walk, state, &walk->lesson);
	return true;
}

#define WALKER_IS_LIVE true
#define WALKER_IS_LOADED(name) true
#include "bpf/runtimes/walker.h"

static void ask_host(const struct runtime *runtime, struct fuzzed *fuzzed)
{
	struct runtime_process process = fuzzed->walk.process;
	struct named_thread thread = { 0 };
	const char *refusal;

	if (runtime->name_threads)
		runtime->name_threads(&fuzzed->reader, &process, &thread, 1);
	fuzzed->reads_left = MOST_READS;
	if (runtime->attach)
		runtime->attach(&fuzzed->reader, &process, &refusal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE struct fuzzed *fuzzed = mem_alloc(sizeof(*fuzzed));
	struct runtime_walk *walk = &fuzzed->walk;
	struct unwind_state state;

	if (size < 2)
		return 0;
	enum runtime_kind kind = data[0] / 4 % RUNTIME_COUNT;
	fuzzed->changes = data[0] & 1;
	fuzzed->memory = cursor_over(data + 1, size - 1);
	fuzzed->reader = (struct memory){ read_input, fuzzed };
	fuzzed->reads_left = MOST_READS;
	take_from_stream(&fuzzed->memory, (uint8_t *)&walk->process, sizeof(walk->process));
	take_from_stream(&fuzzed->memory, (uint8_t *)&state, sizeof(state));
	walk->leaf.sp = state.sp;
	walk->layout = state.sp + LARGEST_READ;
	if (data[0] & 2) {
		ask_host(runtime_table[kind], fuzzed);
		return 0;
	}
	walk->wants_lines = true;
	do
		walk->stack_pointers[walk->depth++] = state.sp;
	while (walk->depth < 64 && runtime_unwind(kind, walk, &state, &(struct stack_reader){ fuzzed }) == WALK_ON);
#define CHAIN(name)                                                                                                    \
	name##_begin(walk);                                                                                            \
	for (int step = 0; kind == RUNTIME_##name && step < 4096 && !name##_step(&(struct target){ walk }, true);      \
	     step++)                                                                                                   \
		;
#include "bpf/runtimes/runtimes.def"
	if (walk->count > MAX_RUNTIME_FRAMES)
		abort();
	return 0;
}
