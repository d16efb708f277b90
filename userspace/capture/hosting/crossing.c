#include "capture/hosting/crossing.h"

struct keyed_lesson {
	uint64_t key;
	struct lesson lesson;
};

struct crossing {
	struct errand errand;
	struct codes *codes;
	const struct user_stack_record *record;
	struct stack_copy copy;
	enum runtime_kind jit;
	struct trail *trail;

	const struct memory *memory;
	struct trail ahead; /* its `frames` are in `walk` */
	struct byte_vec records; /* of code objects, each with its size in place of its ID */
	struct VEC(struct keyed_lesson) lessons;
	struct runtime_walk walk;
};

struct stack_reader {
	const struct stack_copy *copy;
};

static struct crossing *crossing_of(const struct runtime_walk *walk)
{
	return (struct crossing *)((const char *)walk - offsetof(struct crossing, walk));
}

static bool stack_read(struct stack_reader *reader, __u64 address, __u64 *value)
{
	return walk_read_copy(reader->copy, address, value);
}

INLINE bool target_read(const struct target *target, bool is_current, void *to, __u32 size, __u64 address)
{
	memset(to, 0, size);
	return memory_read(crossing_of(target->walk)->memory, address, to, size);
}

INLINE bool code_is_known(struct runtime_walk *walk, __u64 key)
{
	return false;
}

INLINE void code_send(struct runtime_walk *walk, struct code_record *record, __u64 size)
{
	struct crossing *crossing = crossing_of(walk);

	record->header = crossing->record->header;
	record->header.id = size;
	record->layout = walk->layout;
	record->pid = walk->pid;
	record->tid = walk->tid;
	vec_append(&crossing->records, (const char *)record, size);
}

INLINE struct thread_memory *thread_memory_of(const struct runtime_walk *walk)
{
	return NULL;
}

INLINE __u64 walker_clock(void)
{
	return 0;
}

INLINE bool lesson_find(struct runtime_walk *walk, enum runtime_kind runtime, __u64 key,
			const struct unwind_state *state)
{
	struct crossing *crossing = crossing_of(walk);

	walk->lesson = (struct lesson){ 0 };
	runtime_table[runtime]->teach(crossing->memory, walk, state, &walk->lesson);
	walk->lesson.seal = lesson_seal(&walk->lesson, key);
	vec_push(&crossing->lessons, { key, walk->lesson });
	return true;
}

#define WALKER_IS_LIVE false
#define WALKER_IS_LOADED(name) true
#include "bpf/runtimes/walker.h"

static void cross(struct errand *errand, const struct memory *memory)
{
	struct crossing *crossing = (struct crossing *)errand;
	struct runtime_walk *walk = &crossing->walk;
	struct trail *ahead = &crossing->ahead;
	struct memory_cache cache;

	crossing->memory = memory_cache_init(&cache, memory);
	crossing->lessons.len = 0;
	ahead->state = crossing->trail->state;
	ahead->addresses.len = ahead->stack_pointers.len = crossing->records.len = walk->count = 0;
	walk->depth = (uint32_t)crossing->trail->addresses.len;
	do {
		if (walk->depth >= MAX_USER_FRAMES || !runtime_has_room(walk)) {
			ahead->end = WALK_TRUNCATED;
			break;
		}
		walk->depth++;
		vec_push(&ahead->addresses, unwind_address(&ahead->state));
		vec_push(&ahead->stack_pointers, ahead->state.sp);
		ahead->end =
			runtime_unwind(crossing->jit, walk, &ahead->state, &(struct stack_reader){ &crossing->copy });
	} while (ahead->end == WALK_ON &&
		 (walk->caller_is_generated ||
		  runtime_of_code(&walk->process, unwind_address(&ahead->state)) == crossing->jit));
	/* A walker says this to leave a step to the host. Here the stack would wait for ever. */
	if (ahead->end == WALK_NOT_LOADED)
		ahead->end = WALK_JIT_UNSURE;
	uint64_t epoch;
	if (crossing->record->epoch && memory_read(memory, walk->process.epoch_address, &epoch, sizeof(epoch)) &&
	    epoch + 1 != crossing->record->epoch) {
		ahead->end = WALK_JIT_STALE;
		ahead->addresses.len = ahead->stack_pointers.len = 1;
		crossing->records.len = walk->count = 0;
	}
}

static void finish(struct errand *errand)
{
	AUTO_FREE struct crossing *crossing = (struct crossing *)errand;
	struct trail *trail = crossing->trail, *ahead = &crossing->ahead;
	const struct mirror *mirror = crossing->codes->hosts->mirror;

	for (size_t at = 0; at < crossing->records.len;) {
		const struct code_record *record = (const struct code_record *)(crossing->records.items + at);

		codes_add(crossing->codes, record, record->header.id);
		at += record->header.id;
	}
	vec_each (each, &crossing->lessons)
		mirror->put_lesson(mirror->context, each->key, &each->lesson);
	trail->state = ahead->state;
	trail->end = ahead->end;
	trail->is_crossing = false;
	vec_append(&trail->addresses, ahead->addresses.items, ahead->addresses.len);
	vec_append(&trail->stack_pointers, ahead->stack_pointers.items, ahead->stack_pointers.len);
	vec_append(&trail->frames, crossing->walk.frames, crossing->walk.count);
	trail_deinit(ahead);
	vec_free(&crossing->records);
	vec_free(&crossing->lessons);
}

void crossing_begin(struct codes *codes, const struct user_stack_record *record, struct stack_copy copy,
		    enum runtime_kind jit, struct trail *trail)
{
	struct crossing *crossing = mem_alloc(sizeof(*crossing));
	struct runtime_walk *walk = &crossing->walk;

	crossing->errand = (struct errand){ cross, finish, record->pid, record->tid };
	crossing->codes = codes;
	crossing->record = record;
	crossing->copy = copy;
	crossing->jit = jit;
	crossing->trail = trail;
	crossing->ahead.end = WALK_IN_JIT;
	walk->process = *hosts_find(codes->hosts, record->pid, record->layout);
	walk->salt = runtime_salt(&walk->process, record->pid);
	walk->layout = record->layout;
	walk->window = record->header.window;
	walk->pid = record->pid;
	walk->tid = record->tid;
	walk->wants_lines = true;
	trail->is_crossing = true;
	errands_add(codes->errands, &crossing->errand);
}

void trail_deinit(struct trail *trail)
{
	vec_free(&trail->addresses);
	vec_free(&trail->stack_pointers);
	vec_free(&trail->frames);
}
