#include "symbols/kernel/snapshot.h"

#include "base/hash.h"
#include "symbols/kernel/bpf_programs.h"

#include <stdio.h>

/* The most that a symbol may cover when nothing tells its size. A trampoline takes at most a page. */
#define UNKNOWN_SIZE 4096

/* "name size users dependents state 0xaddress taints" */
void kernel_snapshot_list_modules(const char *path, struct span_vec *modules)
{
	FILE *stream = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	modules->len = 0;
	if (!stream)
		return;
	while (getline(&line, &capacity, stream) > 0) {
		size_t length = strcspn(line, " ");
		const char *address = strstr(line, " 0x");

		if (address)
			vec_push(modules, { strtoull(address, NULL, 16), strtoull(line + length, NULL, 10),
					    hash_bytes(0, line, length) });
	}
	fclose(stream);
	spans_sort(modules);
}

/* Data is listed too, with the name 0, because it ends the function before it. */
static void add_symbol(void *context, uint64_t address, bool is_code, const char *name, const char *owner)
{
	struct kernel_snapshot *snapshot = context;
	uint64_t owner_id = interner_add_string(&snapshot->strings, owner);
	uint32_t name_id = is_code ? interner_add_string(&snapshot->strings, name) : 0;

	vec_push(&snapshot->functions, { address, 0, owner_id << 32 | name_id });
}

static uint64_t size_limit(const struct kernel_snapshot *snapshot, const struct span *symbol,
			   const struct span_vec *modules, const struct span_vec *programs)
{
	const char *owner = interner_string(&snapshot->strings, (uint32_t)(symbol->value >> 32));
	const struct span *program = spans_find(programs, symbol->start);
	const struct span *module = spans_find(modules, symbol->start);

	if (program && program->start == symbol->start)
		return program->size;
	if (module && module->value == hash_bytes(0, owner, strlen(owner)))
		return module->start + module->size - symbol->start;
	return UNKNOWN_SIZE;
}

void kernel_snapshot_take(struct kernel_snapshot *snapshot, struct kallsyms *kallsyms, const struct span_vec *modules)
{
	AUTO_VEC struct span_vec programs = { 0 };
	struct span_vec *functions = &snapshot->functions;
	size_t kept = 0;

	kallsyms_each_loaded(kallsyms, add_symbol, snapshot);
	bpf_programs_list(&programs);
	spans_sort(functions);
	for (size_t i = 0; i < functions->len; i++) {
		struct span symbol = functions->items[i];
		size_t next = i + 1;

		if (!(uint32_t)symbol.value)
			continue;
		while (next < functions->len && functions->items[next].start == symbol.start)
			next++;
		symbol.size = size_limit(snapshot, &symbol, modules, &programs);
		if (next < functions->len && functions->items[next].start - symbol.start < symbol.size)
			symbol.size = functions->items[next].start - symbol.start;
		functions->items[kept++] = symbol;
	}
	functions->len = kept;
}

void kernel_snapshot_deinit(struct kernel_snapshot *snapshot)
{
	vec_free(&snapshot->functions);
	interner_deinit(&snapshot->strings);
	*snapshot = (struct kernel_snapshot){ 0 };
}

struct kernel_symbol kernel_snapshot_find(const struct kernel_snapshot *snapshot, uint64_t address)
{
	const struct span *function = spans_find(&snapshot->functions, address);

	if (!function)
		return (struct kernel_symbol){ 0 };
	return (struct kernel_symbol){ interner_string(&snapshot->strings, (uint32_t)function->value),
				       interner_string(&snapshot->strings, (uint32_t)(function->value >> 32)) };
}
