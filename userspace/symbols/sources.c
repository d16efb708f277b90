#include "symbols/sources.h"

static struct elf_file *accept_search(struct sources *sources, struct debug_search search)
{
	if (sources->problem)
		error_destroy(search.problem);
	else
		sources->problem = search.problem;
	sources->missed |= search.missed;
	return search.found;
}

static struct sources *create(struct elf_file *program, struct symbol_context *context)
{
	struct sources *sources = mem_alloc(sizeof(*sources));

	sources->context = context;
	sources->program = program;
	sources->plt = plt_create(program);
	return sources;
}

struct sources *sources_create(struct elf_file *program, struct elf_file *separate, struct symbol_context *context)
{
	struct sources *sources = create(program, context);

	sources->separate = separate;
	/* A debug file may keep the program's table of segments, whose offsets lead to other bytes in it. */
	sources->has_tried_own = sources->has_tried_functions = !elf_file_has_sections(program);
	return sources;
}

struct sources *sources_open(struct file *file, struct symbol_context *context)
{
	struct elf_file *program = file_open_elf(file);

	if (!program)
		return NULL;
	struct sources *sources = create(program, context);
	if (!elf_file_debug_section(program, "info"))
		sources->separate = accept_search(sources, debug_files_find(context->places, program));
	return sources;
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	for (size_t i = 0; i < TABLE_COUNT; i++)
		symtab_destroy(sources->tables[i]);
	debug_info_destroy(sources->debug_info);
	own_table_destroy(sources->own);
	vec_free(&sources->functions);
	plt_destroy(sources->plt);
	error_destroy(sources->problem);
	elf_file_destroy(sources->mini);
	elf_file_destroy(sources->shared);
	elf_file_destroy(sources->separate);
	elf_file_destroy(sources->program);
	free(sources);
}

/* True the first time, unless there is a hurry. */
static bool should_load(const struct sources *sources, bool *has_tried)
{
	if (*has_tried || symbol_context_hurries(sources->context))
		return false;
	*has_tried = true;
	return true;
}

static struct symtab *load_table(struct sources *sources, enum table_source which)
{
	struct elf_file *elf = sources->program;

	if (which == TABLE_SEPARATE)
		elf = sources->separate;
	else if (which == TABLE_MINI)
		elf = sources->mini = debug_files_unpack(sources->program);
	return elf ? symtab_load(elf, which == TABLE_DYNAMIC ? SHT_DYNSYM : SHT_SYMTAB) : NULL;
}

struct symtab *sources_table(struct sources *sources, enum table_source which)
{
	if (should_load(sources, &sources->has_tried_table[which]))
		sources->tables[which] = load_table(sources, which);
	return sources->tables[which];
}

static struct error *damage_of(const struct sources *sources, const struct elf_file *elf)
{
	if (elf == sources->program)
		return error_new("%s", elf->damage);
	return error_new("cannot use the debug file %s: %s", elf->path, elf->damage);
}

static void rest_file(void *context, struct elf_file *elf)
{
	struct sources *sources = context;

	elf_file_rest(elf);
	sources->missed |= elf->missed;
	if (elf->damage)
		symbol_context_warn(sources->context, sources->program->path, damage_of(sources, elf));
}

static void find_split(void *context, const struct split_request *request)
{
	struct sources *sources = context;

	accept_search(sources,
		      debug_files_find_split(sources->context->places, sources->program,
					     sources->separate ? sources->separate : sources->program, request));
}

static struct debug_info *load_debug_info(struct sources *sources)
{
	struct elf_file *elf = sources->separate ? sources->separate : sources->program;

	if (!elf_file_debug_section(elf, "info"))
		return NULL;
	struct debug_search search = debug_files_find_shared(sources->context->places, sources->program, elf);
	bool is_whole = !search.problem;
	sources->shared = accept_search(sources, search);
	return is_whole
		       ? debug_info_create(elf, sources->shared, (struct split_files){ find_split, rest_file, sources })
		       : NULL;
}

struct debug_info *sources_debug_info(struct sources *sources)
{
	if (sources->context->is_frugal) {
		if (sources->separate || elf_file_debug_section(sources->program, "info"))
			budget_refuse();
		return NULL;
	}
	if (should_load(sources, &sources->has_tried_debug_info))
		sources->debug_info = load_debug_info(sources);
	/* Any look-up in DWARF may have to read a unit. */
	return symbol_context_hurries(sources->context) ? NULL : sources->debug_info;
}

const struct own_table *sources_own_table(struct sources *sources)
{
	if (should_load(sources, &sources->has_tried_own)) {
		sources->own = own_table_read(sources->program);
		if (sources->own && sources->own->note && !sources->problem)
			sources->problem = error_new("%s", sources->own->note);
	}
	return sources->own;
}

const struct function_range *sources_function_at(struct sources *sources, uint64_t offset)
{
	if (should_load(sources, &sources->has_tried_functions))
		sources->functions = function_ranges_read(sources->program);
	return function_ranges_find(&sources->functions, offset);
}

bool sources_rest(struct sources *sources)
{
	struct elf_file *files[] = { sources->program, sources->separate, sources->shared, sources->mini };

	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		if (files[i])
			rest_file(sources, files[i]);
	}
	symbol_context_warn(sources->context, sources->program->path, TAKE(sources->problem));
	return !sources->missed;
}

size_t sources_memory(const struct sources *sources)
{
	size_t total = debug_info_memory(sources->debug_info) + plt_memory(sources->plt) +
		       elf_file_memory(sources->program) + elf_file_memory(sources->separate) +
		       elf_file_memory(sources->shared);

	for (size_t i = 0; i < TABLE_COUNT; i++)
		total += symtab_memory(sources->tables[i]);
	total += sizeof(struct function_range) * sources->functions.capacity;
	total += sources->own ? sources->own->memory : 0;
	return total + (sources->mini ? (size_t)sources->mini->status.st_size : 0);
}

void sources_shed(struct sources *sources)
{
	debug_info_shed(sources->debug_info);
	for (size_t i = 0; i < TABLE_COUNT; i++)
		symtab_shed(sources->tables[i]);
}
