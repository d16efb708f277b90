#include "symbols/symtab.h"

#include "base/budget.h"
#include "base/interner.h"
#include "elf/symbols.h"
#include "symbols/span.h"

#include <sys/param.h>

#define ALIASES_MAX 256
/* Names up to this size are read at once, so that they survive a rewriting of the file. */
#define EAGER_NAMES_MAX (2 << 20)

/* A span's value is the offset of the name, with these flags and the binding. */
#define IS_FUNCTION (1ULL << 32)
#define IS_INDIRECT (1ULL << 33)
#define BINDING_SHIFT 34
#define AMBIGUOUS UINT32_MAX

struct symtab {
	struct span_vec symbols;
	struct section names;
	bool keeps_names;
	struct interner plain_names; /* filled when the first piece needs its function */
	struct u32_vec plain_symbols; /* for each of those names, the index of its symbol, or AMBIGUOUS */
};

static enum binding binding_of(const struct elf_symbol *symbol)
{
	if (symbol->binding == STB_LOCAL)
		return BINDING_LOCAL;
	return symbol->binding == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

static bool add_symbol(void *context, const struct elf_symbol *symbol)
{
	struct symtab *symtab = context;
	struct elf_file *elf = symtab->names.elf;

	if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC && symbol->type != STT_NOTYPE)
		return true;
	if (!symbol->name || symbol->section >= elf->sections.len)
		return true;
	const Elf64_Shdr *home = &elf->sections.items[symbol->section].header;
	uint64_t place = symbol->address - home->sh_addr;
	if (!(home->sh_flags & SHF_EXECINSTR) || place >= home->sh_size)
		return true;
	if (symbol->name >= symtab->names.size || symbol->size > home->sh_size - place) {
		elf_file_fault(elf, "its table of symbols is damaged");
		return true;
	}
	uint64_t flags = (uint64_t)binding_of(symbol) << BINDING_SHIFT | (symbol->type == STT_FUNC ? IS_FUNCTION : 0) |
			 (symbol->type == STT_GNU_IFUNC ? IS_INDIRECT : 0);
	vec_push(&symtab->symbols, { symbol->address, symbol->size, symbol->name | flags });
	return true;
}

struct symtab *symtab_load(struct elf_file *elf, uint32_t type)
{
	const struct elf_section *section = elf_file_section_of_type(elf, type);

	/* A span is as large as a symbol, and sorting takes as much again. */
	if (!section || !budget_allows(2 * MIN(section->header.sh_size, (uint64_t)elf->status.st_size)))
		return NULL;
	struct symtab *symtab = mem_alloc(sizeof(*symtab));
	if (elf_symbols_each(elf, type, &symtab->names, add_symbol, symtab) && symtab->symbols.len) {
		spans_sort(&symtab->symbols);
		symtab->keeps_names = symtab->names.size <= EAGER_NAMES_MAX;
		if (!symtab->keeps_names || !section_read(&symtab->names, 0, symtab->names.size).failed)
			return symtab;
	}
	symtab_destroy(symtab);
	return NULL;
}

void symtab_destroy(struct symtab *symtab)
{
	if (!symtab)
		return;
	vec_free(&symtab->symbols);
	section_deinit(&symtab->names);
	interner_deinit(&symtab->plain_names);
	vec_free(&symtab->plain_symbols);
	free(symtab);
}

static const char *name_of(struct symtab *symtab, const struct span *symbol)
{
	const char *name = section_string(&symtab->names, (uint32_t)symbol->value);

	return name && name[0] ? name : NULL;
}

static int compare_aliases(const void *left, const void *right)
{
	return names_compare_aliases(*(const struct alias *)left, *(const struct alias *)right);
}

/* The symbols that have the start and the size of `symbol`, and the flags in `required`. */
static void list_aliases(struct symtab *symtab, const struct span *symbol, uint64_t required, struct alias_vec *aliases)
{
	size_t rank = spans_rank(&symtab->symbols, symbol->start);

	for (size_t back = 1; back <= rank && back <= ALIASES_MAX; back++) {
		const struct span *other = &symtab->symbols.items[rank - back];

		if (other->start != symbol->start)
			break;
		if (other->size != symbol->size || (other->value & required) != required)
			continue;
		struct alias alias = { name_of(symtab, other), (enum binding)(other->value >> BINDING_SHIFT),
				       other->value & IS_INDIRECT };
		if (alias.raw)
			vec_push(aliases, alias);
	}
	vec_sort(aliases, compare_aliases);
}

static const char *best_alias(struct symtab *symtab, const struct span *symbol, uint64_t required)
{
	AUTO_VEC struct alias_vec aliases = { 0 };

	list_aliases(symtab, symbol, required, &aliases);
	return aliases.len ? aliases.items[0].raw : NULL;
}

static void index_plain_names(struct symtab *symtab)
{
	vec_push(&symtab->plain_symbols, AMBIGUOUS);
	for (uint32_t i = 0; i < symtab->symbols.len; i++) {
		const struct span *symbol = &symtab->symbols.items[i];
		const char *name = name_of(symtab, symbol);

		if (!name || names_is_mangled(name))
			continue;
		uint32_t id = interner_add_string(&symtab->plain_names, name);
		if (id == symtab->plain_symbols.len)
			vec_push(&symtab->plain_symbols, i);
		else
			symtab->plain_symbols.items[id] = AMBIGUOUS;
	}
}

/* A piece is named after the function's name in the source, which need not be its public one: _IO_puts.cold belongs to
 * puts. The aliases of a mangled name demangle alike, so they need no such care. */
const char *symtab_whole_of(struct symtab *symtab, const char *name)
{
	size_t length = names_function_length(name);

	if (name[length] != '.' || names_is_mangled(name))
		return name;
	if (!symtab->plain_symbols.len)
		index_plain_names(symtab);
	uint32_t id = interner_find(&symtab->plain_names, name, length);
	if (id == INTERNER_ABSENT || symtab->plain_symbols.items[id] == AMBIGUOUS)
		return name;
	AUTO_VEC struct alias_vec aliases = { 0 };
	list_aliases(symtab, &symtab->symbols.items[symtab->plain_symbols.items[id]], 0, &aliases);
	return aliases.len ? names_choose(&aliases, name, &(bool){ 0 }).raw : name;
}

uint64_t symtab_extent(struct symtab *symtab, uint64_t address, uint64_t *start)
{
	const struct span *symbol = symtab ? spans_find(&symtab->symbols, address) : NULL;

	*start = symbol ? symbol->start : 0;
	return symbol ? symbol->size : 0;
}

void symtab_find(struct symtab *symtab, uint64_t address, struct alias_vec *aliases)
{
	const struct span *symbol = symtab ? spans_find(&symtab->symbols, address) : NULL;

	if (symbol)
		list_aliases(symtab, symbol, 0, aliases);
}

const char *symtab_find_label(struct symtab *symtab, uint64_t start, uint64_t address)
{
	size_t rank = symtab ? spans_rank(&symtab->symbols, address) : 0;
	const struct span *last = rank ? &symtab->symbols.items[rank - 1] : NULL;

	const char *name = last && last->start == start && !last->size ? best_alias(symtab, last, 0) : NULL;
	/* On Arm, $x and $d only say where code and data begin. */
	return name && name[0] == '$' && strcspn(name, ".") == 2 ? NULL : name;
}

uint64_t symtab_find_unsized(struct symtab *symtab, uint64_t address)
{
	size_t rank = symtab ? spans_rank(&symtab->symbols, address) : 0;
	const struct span *last = rank ? &symtab->symbols.items[rank - 1] : NULL;

	return last && !last->size && (last->value & IS_FUNCTION || last->value >> BINDING_SHIFT != BINDING_LOCAL)
		       ? last->start
		       : 0;
}

const char *symtab_find_indirect(struct symtab *symtab, uint64_t address)
{
	const struct span *symbol = symtab ? spans_find(&symtab->symbols, address) : NULL;

	return symbol && symbol->start == address ? best_alias(symtab, symbol, IS_INDIRECT) : NULL;
}

void symtab_each(struct symtab *symtab, symtab_visitor *visit, void *context)
{
	if (!symtab)
		return;
	vec_each (symbol, &symtab->symbols) {
		const char *name = symbol->value & IS_FUNCTION ? name_of(symtab, symbol) : NULL;

		/* A resolver has a second, plain symbol under its own name. */
		if (name && !symtab_find_indirect(symtab, symbol->start))
			visit(context, name, symbol->start);
	}
}

size_t symtab_memory(const struct symtab *symtab)
{
	return symtab ? spans_memory(&symtab->symbols) + symtab->names.loaded + 80 * symtab->plain_symbols.len : 0;
}

void symtab_shed(struct symtab *symtab)
{
	if (symtab && !symtab->keeps_names)
		section_shed(&symtab->names);
}
