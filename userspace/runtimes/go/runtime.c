/* Go compiles to native code, and all that a walk or a name needs is in the program's function table. */
#include "runtimes/runtime.h"

#include "runtimes/go/goroutines.h"
#include "runtimes/go/machine.h"
#include "runtimes/go/module.h"
#include "runtimes/go/rows.h"

#define STACK_CHECK_MAX 32

struct go_program {
	struct own_table own;
	struct go_table *table; /* NULL for a version whose table we cannot read */
};

static const struct go_table *table_of(const struct own_table *own)
{
	return ((const struct go_program *)own)->table;
}

static struct own_table *read_program(struct elf_file *elf)
{
	struct go_table *table = go_table_read(elf, true);

	if (!table && !(arch_of(elf) && elf_file_has_sections(elf) && go_module_may_be_in(elf)))
		return NULL;
	struct go_program *program = mem_alloc(sizeof(*program));

	program->table = table;
	program->own.memory = table ? go_table_size(table) : 0;
	if (!table)
		program->own.note = "its Go is older than 1.18, or has a function table that flametap does not know";
	else if (go_table_lacks_inlined(table))
		program->own.note = "its Go lays out its tables in a way that flametap does not know, so inlined "
				    "functions are missing";
	return &program->own;
}

static void destroy(struct own_table *own)
{
	go_table_destroy(((struct go_program *)own)->table);
	free(own);
}

static size_t find_frames(const struct own_table *own, uint64_t offset, struct own_frame *frames, size_t limit)
{
	return table_of(own) ? go_table_frames(table_of(own), offset, frames, limit) : 0;
}

static void each_function(const struct own_table *own, own_function_visitor *visit, void *context)
{
	const struct go_table *table = table_of(own);
	struct go_function function;

	for (size_t i = 0; table && i < go_table_count(table); i++)
		if (go_table_function(table, i, &function) && function.name[0])
			visit(context, function.name, function.start);
}

/* Without a table, there is no telling C that is linked in from Go. */
static const uint8_t *place_probe(const struct own_table *own, struct elf_file *elf, uint64_t *offset)
{
	struct own_frame frame;

	if (table_of(own) && !find_frames(own, *offset, &frame, 1))
		return NULL;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at_offset(elf, *offset, STACK_CHECK_MAX);

	*offset += go_machine.check_size(elf_bytes_cursor(&code));
	return go_machine.arguments;
}

static const struct own_table_reader reader = {
	.write_rows = go_write_rows,
	.read = read_program,
	.destroy = destroy,
	.frames = find_frames,
	.each_function = each_function,
	.place_probe = place_probe,
};

const struct runtime go_runtime = {
	.label = "Go",
	.outlook = { "functions, files and lines, inlined ones too, even if it is stripped",
		     "goroutines that are waiting, for which there is dump --tasks" },
	.own_table = &reader,
	.tasks = &go_task_reader,
};
