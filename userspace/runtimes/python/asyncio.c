#include "runtimes/python/asyncio.h"

#include "base/text.h"
#include "runtimes/python/code.h"
#include "runtimes/python/heap.h"

#include <stdio.h>

enum { MOST_INTERPRETERS = 64, MOST_THREADS = 1 << 16, MOST_BASES = 32, MOST_LINKS = 2048, LIST_ATTEMPTS = 4 };
/* A patch release may move a list of tasks within its struct, so it is looked for this far to either side. */
enum { LIST_LEEWAY = 256, LARGEST_TASK = 512 };
/* Before 3.11. From then on, the instruction after a yield has an argument of this or more if the yield delegates. */
enum { YIELD_FROM = 72, RESUME_AFTER_DELEGATION = 2 };

static void *open_program(struct elf_file *elf)
{
	struct python_interpreter found = python_interpreter_find(elf);

	return found.support == PYTHON_SUPPORTED ? mem_copy(&found, sizeof(found)) : NULL;
}

static struct heap heap_of(const struct task_visit *visit, const struct memory *memory, size_t *compared)
{
	const struct python_layout *layout = &((const struct python_interpreter *)visit->program)->layout;

	return (struct heap){ memory, layout, &python_row_of(layout->minor, layout->is_free_threaded)->objects,
			      compared };
}

/* Without the module that a type of C's has before its name. */
static struct short_text type_name(const struct heap *heap, const struct memory *lasting, uint64_t type)
{
	char whole[128];
	struct short_text name;

	memory_string(lasting, memory_number(lasting, type + heap->at->type_name, 8), whole, sizeof(whole));
	snprintf(name.text, sizeof(name.text), "%.47s", strrchr(whole, '.') ? strrchr(whole, '.') + 1 : whole);
	return name;
}

static struct short_text kind_of(const struct heap *heap, const struct memory *lasting, uint64_t object)
{
	return type_name(heap, lasting, heap_word(heap, object + heap->at->type));
}

/* The size of the struct of _asyncio.Task, if the object is one; or else 0. */
static uint64_t native_size(const struct heap *heap, const struct memory *lasting, uint64_t object)
{
	uint64_t type = heap_word(heap, object + heap->at->type);
	char name[16];

	for (int i = 0; type && i < MOST_BASES; i++, type = memory_number(lasting, type + heap->at->type_base, 8)) {
		memory_string(lasting, memory_number(lasting, type + heap->at->type_name, 8), name, sizeof(name));
		if (strcmp(name, "_asyncio.Task") == 0)
			return memory_number(lasting, type + heap->at->type_size, 8) % LARGEST_TASK;
	}
	return 0;
}

/* A removed entry has a hash of -1. */
static void list_weak_set(const struct heap *heap, uint64_t weak_set, struct task_list *list)
{
	struct entry {
		uint64_t key, hash;
	};
	uint64_t set = weak_set ? heap_find(heap, heap_attributes(heap, weak_set), "data") : 0;
	uint64_t count = heap_word(heap, set + heap->at->set_mask) + 1;
	AUTO_VEC struct VEC(struct entry) entries = { 0 };

	vec_resize(&entries, count <= MOST_TASKS ? count : 0);
	if (!set || !entries.len ||
	    !memory_read(heap->memory, heap_word(heap, set + heap->at->set_table), entries.items,
			 count * sizeof(struct entry))) {
		list->trouble = "asyncio's set of them cannot be read";
		return;
	}
	vec_each (entry, &entries) {
		if (entry->key && entry->hash != UINT64_MAX && list->addresses.len < MOST_TASKS)
			vec_push(&list->addresses, heap_word(heap, entry->key + heap->at->header_size));
	}
}

/* From 3.14 on, a native task ends in a link of a ring, and in a free-threaded build one word more. */
static void list_ring(const struct heap *heap, const struct memory *lasting, uint64_t head, uint64_t size,
		      struct task_list *list)
{
	uint64_t link_at = size - 16 - (heap->layout->is_free_threaded ? 8 : 0), link = heap_word(heap, head);
	size_t before = list->addresses.len;

	if (link == head || heap_word(heap, link + 8) != head || native_size(heap, lasting, link - link_at) != size)
		return;
	/* The task under our feet may end, which takes it out of the ring. */
	for (int attempt = 0; link != head && attempt < LIST_ATTEMPTS; attempt++) {
		list->addresses.len = before;
		for (link = heap_word(heap, head); link && link != head && list->addresses.len < MOST_TASKS;
		     link = heap_word(heap, link))
			vec_push(&list->addresses, link - link_at);
	}
	if (link != head)
		list->trouble = "they come and go too quickly";
}

static void list_rings_near(const struct heap *heap, const struct memory *lasting, uint64_t place, uint64_t size,
			    struct task_list *list)
{
	uint64_t words[2 * LIST_LEEWAY / 8] = { 0 };

	memory_read_some(heap->memory, place - LIST_LEEWAY, words, sizeof(words));
	for (size_t i = 0; i + 1 < ARRAY_LEN(words); i++) {
		if (words[i] && words[i + 1])
			list_ring(heap, lasting, place - LIST_LEEWAY + 8 * i, size, list);
	}
}

static void list_interpreter(const struct heap *heap, const struct memory *lasting, uint64_t interpreter,
			     struct task_list *list)
{
	const struct python_offsets *at = &heap->layout->at;
	struct items globals = heap_module(heap, interpreter, "asyncio.tasks");

	if (!globals.count)
		return;
	list_weak_set(heap, heap_find(heap, globals, heap->layout->minor <= 11 ? "_all_tasks" : "_scheduled_tasks"),
		      list);
	uint64_t native = heap->at->thread_tasks ? heap_find(heap, globals, "_CTask") : 0;
	if (!native)
		return;
	uint64_t size = heap_word(heap, native + heap->at->type_size);
	uint64_t thread = heap_word(heap, interpreter + at->interpreter_threads);
	for (int i = 0; thread && i < MOST_THREADS; i++, thread = heap_word(heap, thread + at->thread_next))
		list_rings_near(heap, lasting, thread + heap->at->thread_tasks, size, list);
	list_rings_near(heap, lasting, interpreter + heap->at->interpreter_tasks, size, list);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void list_tasks(const struct task_visit *visit, struct task_list *list)
{
	struct heap heap = heap_of(visit, visit->live, &(size_t){ 0 });
	uint64_t runtime = ((const struct python_interpreter *)visit->program)->runtime + visit->bias;
	uint64_t interpreter = heap_word(&heap, runtime + heap.layout->at.runtime_interpreters);
	size_t kept = 0;

	if (!interpreter)
		list->trouble = "its interpreter cannot be read";
	for (int i = 0; interpreter && i < MOST_INTERPRETERS; i++) {
		list_interpreter(&heap, visit->lasting, interpreter, list);
		interpreter = heap_word(&heap, interpreter + heap.layout->at.interpreter_next);
	}
	vec_sort(&list->addresses, compare_addresses);
	vec_each (address, &list->addresses) {
		if (!kept || *address != list->addresses.items[kept - 1])
			list->addresses.items[kept++] = *address;
	}
	list->addresses.len = kept;
}

/* A coroutine, a generator or an asynchronous generator. */
struct suspension {
	enum { FINISHED, EXECUTING, SUSPENDED } state;
	uint64_t code;
	uint32_t instruction;
	uint64_t top; /* of its stack of values: the address after the last */
	bool delegates; /* to the last */
};

/* Before 3.11, the frame is an object of its own. */
static struct suspension read_old_frame(const struct heap *heap, uint64_t frame)
{
	const struct python_layout *layout = heap->layout;
	uint64_t fields = frame + layout->frame_skipped, code = heap_word(heap, fields + layout->at.frame_code);
	int32_t last = (int32_t)memory_number(heap->memory, fields + layout->at.frame_instruction, 4);
	uint32_t instruction = (uint32_t)(last >> (layout->minor < 10));
	uint64_t top = heap_word(heap, frame + heap->at->frame_top);
	int8_t state = (int8_t)!top;

	if (layout->minor == 10) {
		top = heap_word(heap, frame + heap->at->frame_values) + 8ULL * (uint32_t)top;
		state = (int8_t)((int8_t)memory_number(heap->memory, frame + heap->at->generator_state, 1) >= 0);
	}
	uint64_t next = heap_word(heap, code + heap->at->code_bytes) + layout->at.bytes_data +
			2ULL * (uint32_t)(instruction + 1);
	return (struct suspension){ state ? EXECUTING : SUSPENDED, code, last < 0 ? NO_POSITION : instruction, top,
				    last >= 0 && memory_number(heap->memory, next, 1) == YIELD_FROM };
}

static struct suspension read_suspension(const struct heap *heap, uint64_t generator)
{
	const struct python_offsets *at = &heap->layout->at;
	uint64_t frame = generator + heap->at->generator_frame, minor = heap->layout->minor;

	if (minor <= 10)
		return heap_word(heap, frame) ? read_old_frame(heap, heap_word(heap, frame))
					      : (struct suspension){ FINISHED };
	int8_t state = (int8_t)memory_number(heap->memory, generator + heap->at->generator_state, 1);
	if (state >= heap->at->state_executing)
		return (struct suspension){ state == heap->at->state_executing ? EXECUTING : FINISHED };
	uint64_t code = heap_word(heap, frame + at->frame_code) & ~7ULL, first = code + at->code_instructions;
	uint64_t instruction = heap_word(heap, frame + at->frame_instruction),
		 top = heap_word(heap, frame + heap->at->frame_top);
	if (at->code_copies)
		first = heap_word(heap, heap_word(heap, code + at->code_copies) + 8 +
						8 * memory_number(heap->memory, frame + at->frame_copy, 4));
	bool has_begun = state != heap->at->state_created;
	return (struct suspension){ SUSPENDED, code, has_begun ? (uint32_t)((instruction - first) / 2) : NO_POSITION,
				    minor <= 13 ? frame + heap->at->frame_values + 8ULL * (uint32_t)top : top,
				    has_begun && (minor <= 12 ? memory_number(heap->memory, instruction + 3, 1) >=
									RESUME_AFTER_DELEGATION
							      : state >= heap->at->state_created + 2) };
}

/* The low bits of a value are a tag. From 3.15 on, a null or an index may lie above the object. */
static uint64_t delegate_of(const struct heap *heap, const struct suspension *suspension)
{
	uint64_t last = heap_word(heap, suspension->top - 8);

	return (last < 8 || last % 4 == 3 ? heap_word(heap, suspension->top - 16) : last) & ~7ULL;
}

static bool add_frame(const struct task_visit *visit, const struct heap *heap, const struct suspension *suspension,
		      struct u32_vec *frames)
{
	uint64_t key[2] = { suspension->code, suspension->instruction };
	struct python_code code;

	if (!table_get(visit->known, key)) {
		if (!python_code_read(heap->layout, visit->live, suspension->code, true, &code))
			return false;
		*(uint32_t *)table_put(visit->known, key, NULL) =
			python_code_frame(&code, suspension->instruction, visit->profile);
		python_code_deinit(&code);
	}
	vec_push(frames, *(const uint32_t *)table_get(visit->known, key));
	return true;
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

/* Sets the standing, and appends the frames from the outermost. Compiled coroutines, such as Cython's, end the chain.
 */
static void follow_awaits(const struct task_visit *visit, const struct heap *heap, uint64_t object, struct parked *task)
{
	static const char *const generators[] = { "coroutine", "generator", "async_generator", NULL };
	static const char *const wrappers[] = { "coroutine_wrapper", "async_generator_asend", "async_generator_athrow",
						"anext_awaitable", NULL };
	char kind[64];

	task->standing = TASK_PARKED;
	for (int links = 0; links < MOST_LINKS && task->frames.len < MAX_USER_FRAMES; links++) {
		uint64_t type = heap_word(heap, object + heap->at->type);

		memory_string(visit->lasting, memory_number(visit->lasting, type + heap->at->type_name, 8), kind,
			      sizeof(kind));
		if (is_one_of(kind, wrappers)) {
			object = heap_word(heap, object + heap->at->header_size);
			continue;
		}
		if (!is_one_of(kind, generators)) {
			task->is_whole = *kind;
			if (*kind && !text_ends_with(kind, "FutureIter")) {
				AUTO_FREE char *marker = mem_printf("[%s]", kind);

				vec_push(&task->frames, profile_add_marker(visit->profile, marker));
			}
			return;
		}
		struct suspension suspension = read_suspension(heap, object);
		if (suspension.state != SUSPENDED) {
			task->standing = suspension.state == FINISHED && !links ? TASK_GONE : TASK_RUNNING;
			return;
		}
		if (!add_frame(visit, heap, &suspension, &task->frames))
			return;
		task->is_whole = !suspension.delegates;
		if (task->is_whole)
			return;
		object = delegate_of(heap, &suspension);
	}
}

struct task_fields {
	uint64_t waiter, coroutine, name;
};

/* No header declares the native struct. In every version these three come just before the task's context. */
static struct task_fields read_fields(const struct task_visit *visit, const struct heap *heap, uint64_t task)
{
	uint64_t size = native_size(heap, visit->lasting, task), words[LARGEST_TASK / 8];

	if (!size && strcmp(kind_of(heap, visit->lasting, task).text, "NoneType") != 0) {
		struct items attributes = heap_attributes(heap, task);

		return (struct task_fields){ heap_find(heap, attributes, "_fut_waiter"),
					     heap_find(heap, attributes, "_coro"),
					     heap_find(heap, attributes, "_name") };
	}
	for (size_t i = memory_read(heap->memory, task, words, size) ? size / 8 : 0; i-- > 3;) {
		if (words[i] && strcmp(kind_of(heap, visit->lasting, words[i]).text, "Context") == 0)
			return (struct task_fields){ words[i - 3], words[i - 2], words[i - 1] };
	}
	return (struct task_fields){ 0 };
}

/* From 3.12 on, the usual name is kept as its number until it is asked for. */
static char *read_name(const struct task_visit *visit, const struct heap *heap, uint64_t name, uint64_t task)
{
	if (strcmp(kind_of(heap, visit->lasting, name).text, "int") == 0)
		return mem_printf("Task-%u", heap_small_integer(heap, name));
	return python_string_read(heap->layout, heap->memory, name) ?: mem_printf("0x%lx", task);
}

static void read_task(const struct task_visit *visit, uint64_t address, struct parked *task)
{
	struct heap heap = heap_of(visit, visit->live, &(size_t){ 0 });
	struct task_fields fields = read_fields(visit, &heap, address);

	if (!fields.coroutine)
		return;
	follow_awaits(visit, &heap, fields.coroutine, task);
	for (size_t i = 0, last = task->frames.len - 1; i < task->frames.len / 2; i++) {
		uint32_t outer = task->frames.items[i];

		task->frames.items[i] = task->frames.items[last - i];
		task->frames.items[last - i] = outer;
	}
	AUTO_FREE char *name = read_name(visit, &heap, fields.name, address);
	struct short_text awaited = kind_of(&heap, visit->lasting, fields.waiter);
	bool is_ready = !fields.waiter || strcmp(awaited.text, "NoneType") == 0;
	AUTO_FREE char *reason = is_ready ? mem_string("runnable") : mem_printf("awaiting %s", awaited.text);
	task->id = profile_add_string(visit->profile, name);
	task->reason = profile_add_string(visit->profile, reason);
}

static bool is_event_loop(const char *name, const char *file)
{
	return text_ends_with(file, "asyncio/base_events.py") || text_ends_with(file, "asyncio/runners.py");
}

const struct task_reader python_task_reader = {
	"asyncio task", is_event_loop, open_program, free, list_tasks, read_task,
};
