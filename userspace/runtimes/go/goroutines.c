/* It needs no symbols and no table of versions. The runtime's own functions refer to the list of goroutines, to the
 * names of the reasons for waiting, and to the type of struct g, which states its fields. */
#include "runtimes/go/goroutines.h"

#include "base/text.h"
#include "runtimes/go/machine.h"
#include "runtimes/references.h"
#include "unwind/table.h"
#include "unwind/walk.h"

#include <stdio.h>

enum { TYPE_KIND = 23, KIND_MASK = 31, KIND_STRUCT = 25, TYPE_FIELDS = 56, FIELD_SIZE = 24, MOST_FIELDS = 256 };
/* struct g begins with the bounds of the stack and then the guard, and a gobuf with these. */
enum { G_STACK_TOP = 8, G_GUARD = 16, SAVED_SP = 0, SAVED_PC = 8, SAVED_G = 16, LARGEST_G = 1024 };
enum { RUNNABLE = 1, RUNNING, IN_SYSTEM_CALL, WAITING, COPYING_STACK = 8, PREEMPTED, LEAKED, SCAN_BIT = 0x1000 };
enum { LARGEST_COPY = 1 << 20, MOST_INLINED = 64 };

enum fact { SCHED, STATUS, GOID, WAIT_REASON, START_PC, FIELDS, REASONS = FIELDS };

static const char *const field_names[FIELDS] = { "sched", "atomicstatus", "goid", "waitreason", "startpc" };

struct go_tasks {
	struct go_table *table;
	struct unwind_table rows;
	uint64_t code_shift; /* from an offset in the file to an address */
	struct u64_vec lists, types, reasons; /* the addresses that may be each */
	char *path;
};

static void add_candidates(struct elf_file *elf, const struct go_function *function, struct u64_vec *candidates)
{
	uint64_t address;

	if (!elf_file_address(elf, function->start, &address))
		return;
	AUTO_VEC struct references references = references_at(elf, address, function->size);
	vec_each (reference, &references) {
		if (reference->kind <= REFERS_TO_ADDRESS && candidates->len < MOST_FIELDS)
			vec_push(candidates, reference->value);
	}
}

static void *open_program(struct elf_file *elf)
{
	struct go_table *table = go_table_read(elf, true);
	struct go_function function;

	if (!table)
		return NULL;
	struct go_tasks *go = mem_alloc(sizeof(*go));
	go->table = table;
	go->path = mem_string(elf->path);
	error_destroy(unwind_table_build(elf, NULL, NULL, &go->rows));
	for (size_t i = 0; i < go_table_count(table); i++) {
		if (!go_table_function(table, i, &function))
			continue;
		if (strcmp(function.name, "runtime.allgadd") == 0 &&
		    elf_file_address(elf, function.start, &go->code_shift)) {
			go->code_shift -= function.start;
			add_candidates(elf, &function, &go->lists);
		} else if (strcmp(function.name, "runtime.malg") == 0) {
			add_candidates(elf, &function, &go->types);
		} else if (strcmp(function.name, "runtime.goroutineheader") == 0 ||
			   strcmp(function.name, "runtime.waitReason.String") == 0) {
			add_candidates(elf, &function, &go->reasons);
		}
	}
	return go;
}

static void close_program(void *program)
{
	struct go_tasks *go = program;

	go_table_destroy(go->table);
	unwind_table_deinit(&go->rows);
	vec_free(&go->lists);
	vec_free(&go->types);
	vec_free(&go->reasons);
	free(go->path);
	free(go);
}

static uint64_t word(const struct memory *memory, uint64_t address)
{
	return memory_number(memory, address, 8);
}

/* "" if it is too long for any that we look for. */
static struct short_text read_text(const struct memory *memory, uint64_t address, uint64_t size)
{
	struct short_text text = { "" };

	if (size >= sizeof(text.text) || !memory_read(memory, address, text.text, size))
		text.text[0] = '\0';
	return text;
}

/* A field is its name, its type and its offset, which Go 1.18 doubles. A name is flags, a length and the bytes. */
static bool read_fields(const struct memory *memory, uint64_t type, uint64_t *facts)
{
	uint64_t fields = word(memory, type + TYPE_FIELDS), count = word(memory, type + TYPE_FIELDS + 8);
	uint64_t scale = word(memory, fields + FIELD_SIZE + 16) / G_GUARD;
	unsigned found = 0;

	if ((memory_number(memory, type + TYPE_KIND, 1) & KIND_MASK) != KIND_STRUCT || count > MOST_FIELDS || !scale)
		return false;
	for (uint64_t field = fields; count--; field += FIELD_SIZE) {
		uint64_t name = word(memory, field), offset = word(memory, field + 16) / scale;
		struct short_text text = read_text(memory, name + 2, memory_number(memory, name + 1, 1));

		for (int i = 0; i < FIELDS; i++) {
			if (strcmp(text.text, field_names[i]) != 0 || offset > LARGEST_G - SAVED_G - 8)
				continue;
			facts[i] = offset;
			found |= 1U << i;
		}
	}
	return found == (1U << FIELDS) - 1;
}

static struct short_text reason_at(const struct memory *memory, uint64_t reasons, uint64_t number)
{
	return read_text(memory, word(memory, reasons + 16 * number), word(memory, reasons + 16 * number + 8));
}

static bool are_reasons(const struct memory *memory, uint64_t address)
{
	for (uint64_t number = 1; !word(memory, address + 8) && number < 8; number++) {
		if (strcmp(reason_at(memory, address, number).text, "IO wait") == 0)
			return true;
	}
	return false;
}

static bool is_goroutine(const struct task_visit *visit, uint64_t address)
{
	return address && word(visit->live, address + visit->list->facts[SCHED] + SAVED_G) == address;
}

static bool read_list(const struct task_visit *visit, uint64_t address, struct u64_vec *goroutines)
{
	struct {
		uint64_t items, len, capacity;
	} slice;

	if (!memory_read(visit->live, address, &slice, sizeof(slice)) || !slice.len || slice.len > slice.capacity ||
	    slice.len > MOST_TASKS || !is_goroutine(visit, word(visit->live, slice.items)))
		return false;
	vec_resize(goroutines, slice.len);
	if (!memory_read(visit->live, slice.items, goroutines->items, slice.len * sizeof(uint64_t)))
		goroutines->len = 0;
	return goroutines->len;
}

static void list_goroutines(const struct task_visit *visit, struct task_list *list)
{
	const struct go_tasks *go = visit->program;
	bool has_fields = false;

	vec_each (type, &go->types)
		has_fields = has_fields || read_fields(visit->lasting, *type + visit->bias, list->facts);
	vec_each (reasons, &go->reasons) {
		if (are_reasons(visit->lasting, *reasons + visit->bias))
			list->facts[REASONS] = *reasons + visit->bias;
	}
	for (size_t i = 0; has_fields && i < go->lists.len; i++) {
		if (read_list(visit, go->lists.items[i] + visit->bias, &list->addresses))
			return;
	}
	list->trouble = "its memory cannot be read, or its Go keeps them in a way that flametap does not know";
}

static uint64_t offset_of(const struct task_visit *visit, uint64_t address)
{
	return address - visit->bias - ((const struct go_tasks *)visit->program)->code_shift;
}

static enum walk_end find_rule(void *context, uint64_t address, struct unwind_rule *rule)
{
	const struct task_visit *visit = context;
	const struct go_tasks *go = visit->program;
	uint32_t number = walk_find_row(go->rows.rows.items, go->rows.rows.len, offset_of(visit, address));

	if (!number)
		return WALK_NO_MAPPING;
	*rule = go->rows.rules.items[number];
	return WALK_ON;
}

static void add_frames(const struct task_visit *visit, uint64_t address, struct u32_vec *frames)
{
	const struct go_tasks *go = visit->program;
	struct own_frame found[MOST_INLINED];
	size_t count = go_table_frames(go->table, offset_of(visit, address), found, MOST_INLINED);

	for (size_t i = 0; i < count; i++) {
		struct frame frame = { .name = profile_add_string(visit->profile, found[i].name),
				       .module = profile_add_string(visit->profile, go->path),
				       .file = profile_add_string(visit->profile, found[i].file),
				       .start_line = found[i].start_line,
				       .line = found[i].line,
				       .inlined = i + 1 < count };

		vec_push(frames, profile_add_frame(visit->profile, &frame));
	}
}

static void walk_stack(const struct task_visit *visit, struct unwind_state *state, uint64_t top, struct parked *task)
{
	uint64_t base = state->sp & -(uint64_t)STACK_COPY_PAGE;
	AUTO_VEC struct u64_vec addresses = { 0 };
	AUTO_VEC struct byte_vec bytes = { 0 };

	memory_append(visit->live, base, top - base < LARGEST_COPY ? top - base : LARGEST_COPY, LARGEST_COPY, &bytes);
	task->is_whole = walk_copy(state, &(struct stack_copy){ base, bytes.items, bytes.len }, find_rule,
				   (void *)visit, MAX_USER_FRAMES, &addresses, NULL) == WALK_WHOLE;
	vec_each (address, &addresses)
		add_frames(visit, *address, &task->frames);
}

static uint64_t field(const uint8_t *g, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, g + offset, size);
	return value;
}

static void read_goroutine(const struct task_visit *visit, uint64_t address, struct parked *task)
{
	const uint64_t *facts = visit->list->facts;
	uint8_t g[LARGEST_G] = { 0 };
	char id[24];

	memory_read_some(visit->live, address, g, sizeof(g));
	uint64_t status = field(g, facts[STATUS], 4) & ~(uint64_t)SCAN_BIT;
	if (status == RUNNING || status == IN_SYSTEM_CALL || status == COPYING_STACK)
		task->standing = TASK_RUNNING;
	if ((status != RUNNABLE && status != WAITING && status != PREEMPTED && status != LEAKED) ||
	    field(g, facts[SCHED] + SAVED_G, 8) != address)
		return;
	struct short_text reason = { "runnable" };
	if (status == WAITING || status == LEAKED)
		reason = reason_at(visit->lasting, facts[REASONS], g[facts[WAIT_REASON]]);
	snprintf(id, sizeof(id), "%lu", field(g, facts[GOID], 8));
	*task = (struct parked){ TASK_PARKED, profile_add_string(visit->profile, id),
				 profile_add_string(visit->profile, *reason.text ? reason.text : "parked") };

	struct unwind_state state;
	unwind_resume(&state, field(g, facts[SCHED] + SAVED_PC, 8), field(g, facts[SCHED] + SAVED_SP, 8));
	/* One that has not begun is at its first instruction, and not after a call. */
	state.interrupted = state.pc == field(g, facts[START_PC], 8);
	walk_stack(visit, &state, field(g, G_STACK_TOP, 8), task);
}

static bool is_scheduler(const char *name, const char *file)
{
	return strcmp(name, "runtime.goexit") == 0 || strcmp(name, "runtime.mstart") == 0 ||
	       strcmp(name, "runtime.schedule") == 0;
}

const struct task_reader go_task_reader = {
	"goroutine", is_scheduler, open_program, close_program, list_goroutines, read_goroutine,
};
