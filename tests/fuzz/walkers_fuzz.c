/* The runtimes' walkers, as BPF has them. The input is a process's entry in the map of runtimes, then a thread's
 * registers, then its memory from address 0. */
#include "base/cursor.h"
#include "base/memory.h"
#include "runtimes/runtime.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzzed {
	struct runtime_walk walk;
	struct cursor memory;
	struct memory reader;
	struct thread_memory thread;
};

struct stack_reader {
	struct fuzzed *fuzzed;
};

static bool read_input(void *context, uint64_t address, void *to, size_t size)
{
	struct cursor input = ((struct fuzzed *)context)->memory;

	cursor_seek(&input, address);
	const void *bytes = cursor_take(&input, size);
	if (!input.failed && size)
		memcpy(to, bytes, size);
	return !input.failed;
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
	return walk->count > 8;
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE struct fuzzed *fuzzed = mem_alloc(sizeof(*fuzzed));
	struct runtime_walk *walk = &fuzzed->walk;
	struct unwind_state state;
	const size_t head = sizeof(walk->process) + sizeof(state);

	if (size < head)
		return 0;
	memcpy(&walk->process, data, sizeof(walk->process));
	memcpy(&state, data + sizeof(walk->process), sizeof(state));
	fuzzed->memory = cursor_over(data + head, size - head);
	fuzzed->reader = (struct memory){ read_input, fuzzed };
	walk->wants_lines = true;
	do
		walk->stack_pointers[walk->depth++] = state.sp;
	while (walk->depth < 64 && runtime_unwind(walk->process.rowless % RUNTIME_COUNT, walk, &state,
						  &(struct stack_reader){ fuzzed }) == WALK_ON);
#define CHAIN(name)                                                                                                    \
	name##_begin(walk);                                                                                            \
	for (int step = 0; step < 4096 && !name##_step(&(struct target){ walk }, true); step++)                        \
		;
#include "bpf/runtimes/runtimes.def"
	if (walk->count > MAX_RUNTIME_FRAMES)
		abort();
	return 0;
}
