#include "symbols/resolve.h"

#include "arch/arch.h"
#include "elf/bytes.h"
#include "symbols/names.h"

/* The longest function that is only a jump, after a mark that it may be called. */
#define WRAPPER_SIZE_MAX 9
#define UNSIZED_MAX 4096
#define OWN_DEPTH_MAX 128

struct query {
	struct sources *sources;
	uint64_t address, offset;
	struct resolution result;
	size_t twins; /* the functions that DWARF has there */
};

/* Returns a raw name, or NULL to pass the question on. It may fill in more of the result. */
typedef const char *name_source(struct query *query);

/* A linkage name that is not mangled is an assembler's alias, such as __GI_memcpy. */
const char *resolve_raw_name(const struct source_frame *frame)
{
	if (frame->linkage_name && (names_is_mangled(frame->linkage_name) || !frame->name))
		return frame->linkage_name[0] ? frame->linkage_name : NULL;
	return frame->name && frame->name[0] ? frame->name : NULL;
}

static const char *from_stub(struct query *query)
{
	struct plt_target target;

	if (symbol_context_hurries(query->sources->context) || !plt_find(query->sources->plt, query->address, &target))
		return NULL;
	for (enum table_source which = 0; which < TABLE_COUNT && !target.name && target.resolver; which++)
		target.name = symtab_find_indirect(sources_table(query->sources, which), target.resolver);
	query->result.is_stub = target.name;
	return target.name;
}

/* A language's own table comes before the symbol table, so that stripping a program changes none of its frames. */
static const char *from_own_table(struct query *query)
{
	const struct own_table *table = sources_own_table(query->sources);
	struct own_frame frames[OWN_DEPTH_MAX];
	size_t count = table ? table->reader->frames(table, query->offset, frames, ARRAY_LEN(frames)) : 0;

	if (!count || !frames[count - 1].name[0])
		return NULL;
	for (size_t i = count; i-- > 0;)
		vec_push(&query->result.frames,
			 { .name = frames[i].name,
			   .declared_file = frames[i].file,
			   .declared_line = frames[i].start_line,
			   .file = frames[i].file,
			   .line = query->sources->context->options->lines ? frames[i].line : 0 });
	query->result.is_verbatim = true;
	return frames[count - 1].name;
}

/* It names nothing yet, because symbol tables know the public name of a function, and DWARF does not. */
static const char *read_dwarf(struct query *query)
{
	struct debug_info *info = sources_debug_info(query->sources);

	if (info)
		query->twins = debug_info_find(
			info, (struct debug_query){ query->address, query->sources->context->options->lines },
			&query->result.frames);
	return NULL;
}

static const char *from_dwarf(struct query *query)
{
	return query->result.frames.len ? resolve_raw_name(&query->result.frames.items[0]) : NULL;
}

static bool has_symbol(const struct source_frame_vec *frames, const struct alias_vec *aliases)
{
	const char *described = frames->len ? resolve_raw_name(frames->items) : NULL;

	vec_each (alias, aliases) {
		if (!described || names_fit(alias->raw, described))
			return true;
	}
	return false;
}

/* gold drops the symbols of the static functions that it folds away, but leaves them in DWARF. */
static void sort_out_twins(struct query *query, const struct alias_vec *aliases)
{
	struct debug_query asked = { query->address, query->sources->context->options->lines };
	struct resolution *result = &query->result;
	AUTO_VEC struct source_frame_vec frames = { 0 };

	for (asked.twin = 1; asked.twin < query->twins; asked.twin++) {
		debug_info_find(query->sources->debug_info, asked, &frames);
		if (!has_symbol(&result->frames, aliases) && frames.len) {
			struct source_frame_vec first = result->frames;

			result->frames = frames;
			frames = first;
		}
		if (!has_symbol(&frames, aliases))
			vec_push(&result->rivals, resolve_raw_name(frames.items));
	}
}

/* Where several functions were folded into one, the name must be that of the one whose lines and inlined calls these
 * are. If that cannot be told, they are left out. */
static const char *from_tables(struct query *query)
{
	AUTO_VEC struct alias_vec aliases = { 0 };
	struct symtab *table = NULL;
	bool is_certain;

	for (enum table_source which = 0; which < TABLE_COUNT && !aliases.len; which++)
		symtab_find(table = sources_table(query->sources, which), query->address, &aliases);
	if (!aliases.len)
		return NULL;
	sort_out_twins(query, &aliases);
	struct alias chosen = names_choose(&aliases, from_dwarf(query), &is_certain);
	vec_each (alias, &aliases) {
		if (alias->raw != chosen.raw && names_are_rivals(*alias, chosen))
			vec_push(&query->result.rivals, alias->raw);
	}
	if (query->result.rivals.len && !(is_certain && has_symbol(&query->result.frames, &aliases)))
		query->result.frames.len = 0;
	return symtab_whole_of(table, chosen.raw);
}

/* A symbol of size zero reaches as far as the unwind table says that the function which starts there does. */
static const char *from_labels(struct query *query)
{
	const struct function_range *function = sources_function_at(query->sources, query->offset);
	const char *name = NULL;

	if (function)
		query->result.start = query->address - (query->offset - function->start);
	for (enum table_source which = 0; which < TABLE_COUNT && !name; which++)
		name = symtab_find_label(sources_table(query->sources, which), query->result.start, query->address);
	return name;
}

/* Assembly with neither sizes nor unwind information, as musl's is, reaches as far as its branches do. A debug file has
 * no code to look at, but it has every function's symbol. */
static bool reaches(struct elf_file *elf, uint64_t start, uint64_t address)
{
	const struct arch *arch = arch_of(elf);

	if (!arch || !arch->function_size || address - start >= UNSIZED_MAX)
		return false;
	if (!elf_file_has_sections(elf))
		return true;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, start, UNSIZED_MAX);
	return address - start < arch->function_size(elf_bytes_cursor(&code));
}

static const char *from_unsized(struct query *query)
{
	if (query->result.start != query->address || sources_function_at(query->sources, query->offset))
		return NULL;
	for (enum table_source which = 0; which < TABLE_COUNT; which++) {
		struct symtab *table = sources_table(query->sources, which);
		uint64_t start = symtab_find_unsized(table, query->address);

		if (start && reaches(query->sources->program, start, query->address))
			return symtab_find_label(table, start, query->address);
	}
	return NULL;
}

struct wrapper_search {
	struct elf_file *elf;
	uint64_t target, wrapper;
	bool is_ambiguous;
};

static void check_wrapper(void *context, const char *name, uint64_t address)
{
	struct wrapper_search *search = context;
	uint8_t code[WRAPPER_SIZE_MAX];
	uint64_t offset;
	uint64_t target;

	if (!elf_file_offset(search->elf, address, &offset) ||
	    !elf_file_read(search->elf, offset, code, sizeof(code)) ||
	    !arch_of(search->elf)->decode_jump(cursor_over(code, sizeof(code)), address, &target) ||
	    target != search->target)
		return;
	search->is_ambiguous |= search->wrapper && search->wrapper != address;
	search->wrapper = address;
}

/* The vDSO's clock_gettime and its like are often one jump to a body that has no symbol. */
static const char *from_vdso_wrapper(struct query *query)
{
	struct wrapper_search search = { query->sources->program, query->result.start };

	if (strcmp(search.elf->path, "[vdso]") != 0 || !arch_of(search.elf))
		return NULL;
	struct symtab *table = sources_table(query->sources, TABLE_DYNAMIC);
	symtab_each(table, check_wrapper, &search);
	AUTO_VEC struct alias_vec aliases = { 0 };
	if (search.wrapper && !search.is_ambiguous)
		symtab_find(table, search.wrapper, &aliases);
	return aliases.len ? aliases.items[0].raw : NULL;
}

static name_source *const chain[] = { from_stub,  from_own_table, read_dwarf,	from_tables,
				      from_dwarf, from_labels,	  from_unsized, from_vdso_wrapper };

/* GCC splits functions and may inline a part back, so the function can appear again among the inlined ones. */
static void name_function(struct source_frame_vec *frames, const char *name)
{
	const struct source_frame outer = frames->items[0];
	const char *described = resolve_raw_name(&outer);

	vec_each (frame, frames) {
		const char *own = resolve_raw_name(frame);

		if (frame == frames->items ||
		    (own && described && strcmp(own, described) == 0 && frame->declared_line == outer.declared_line)) {
			frame->name = NULL;
			frame->linkage_name = name;
		}
	}
}

struct resolution resolve_address(struct sources *sources, uint64_t address, uint64_t offset, uint64_t start)
{
	struct query query = { sources, address, offset, { .start = start } };
	const char *name = NULL;

	for (size_t i = 0; i < ARRAY_LEN(chain) && !name; i++)
		name = chain[i](&query);
	if (!query.result.frames.len)
		vec_push(&query.result.frames, { 0 });
	name_function(&query.result.frames, name);
	return query.result;
}

void resolution_deinit(struct resolution *resolution)
{
	vec_free(&resolution->frames);
	vec_free(&resolution->rivals);
}

struct function_walk {
	const struct sources *sources;
	const struct own_table *own;
	function_visitor *visit;
	void *context;
};

static void visit_symbol(void *context, const char *raw, uint64_t address)
{
	const struct function_walk *walk = context;
	struct own_frame frame;
	uint64_t offset;

	if (names_is_piece(raw) || !elf_file_offset(walk->sources->program, address, &offset) ||
	    (walk->own && walk->own->reader->frames(walk->own, offset, &frame, 1)))
		return;
	AUTO_FREE char *name = names_display(raw, walk->sources->context->options);
	walk->visit(walk->context, name, raw, offset);
}

static void visit_own(void *context, const char *name, uint64_t offset)
{
	const struct function_walk *walk = context;

	walk->visit(walk->context, name, name, offset);
}

void resolve_each_function(struct sources *sources, function_visitor *visit, void *context)
{
	struct function_walk walk = { sources, sources_own_table(sources), visit, context };

	if (walk.own)
		walk.own->reader->each_function(walk.own, visit_own, &walk);
	for (enum table_source which = 0; which < TABLE_COUNT; which++) {
		struct symtab *table = sources_table(sources, which);

		symtab_each(table, visit_symbol, &walk);
		/* A full table has all that the later ones have. MiniDebugInfo has just what .dynsym lacks. */
		if (table && which != TABLE_MINI)
			return;
	}
}
