#include "symbols/symtab.h"

#include "symbols/names.h"
#include "symbols/span.h"

#define SYMBOLS_MAX (16 << 20)
#define ALIASES_MAX 256
/* Names up to this size are read at once, so that they survive a rewriting of the file. */
#define EAGER_NAMES_MAX (2 << 20)
/* A whole number of entries of either width. */
#define BATCH_SIZE ((size_t)48 << 10)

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

struct elf_symbol symtab_read_symbol(const struct elf_file *elf, struct cursor *cursor)
{
	bool is_wide = elf->header.e_ident[EI_CLASS] == ELFCLASS64;
	struct elf_symbol symbol = { .name = cursor_u32(cursor) };

	if (!is_wide) {
		symbol.address = cursor_u32(cursor);
		symbol.size = cursor_u32(cursor);
	}
	uint8_t info = (uint8_t)cursor_u16(cursor);
	symbol.type = GELF_ST_TYPE(info);
	symbol.binding = GELF_ST_BIND(info);
	symbol.section = cursor_u16(cursor);
	if (is_wide) {
		symbol.address = cursor_u64(cursor);
		symbol.size = cursor_u64(cursor);
	}
	return symbol;
}

static enum binding binding_of(const struct elf_symbol *symbol)
{
	if (symbol->binding == STB_LOCAL)
		return BINDING_LOCAL;
	return symbol->binding == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

static void add_symbol(struct symtab *symtab, struct elf_file *elf, const struct elf_symbol *symbol)
{
	if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC && symbol->type != STT_NOTYPE)
		return;
	if (!symbol->name || symbol->section >= elf->sections.len)
		return;
	const GElf_Shdr *home = &elf->sections.items[symbol->section].header;
	uint64_t place = symbol->address - home->sh_addr;
	if (!(home->sh_flags & SHF_EXECINSTR) || place >= home->sh_size)
		return;
	if (symbol->name >= symtab->names.size || symbol->size > home->sh_size - place) {
		elf_file_fault(elf, "its table of symbols is damaged");
		return;
	}
	uint64_t flags = (uint64_t)binding_of(symbol) << BINDING_SHIFT | (symbol->type == STT_FUNC ? IS_FUNCTION : 0) |
			 (symbol->type == STT_GNU_IFUNC ? IS_INDIRECT : 0);
	vec_push(&symtab->symbols, { symbol->address, symbol->size, symbol->name | flags });
}

static bool read_symbols(struct symtab *symtab, struct elf_file *elf, const GElf_Shdr *header)
{
	AUTO_FREE uint8_t *batch = mem_alloc(BATCH_SIZE);

	if (header->sh_size / sizeof(Elf64_Sym) > SYMBOLS_MAX)
		return elf_file_fault(elf, "it has too many symbols");
	for (uint64_t at = 0; at < header->sh_size; at += BATCH_SIZE) {
		uint64_t left = header->sh_size - at;
		struct cursor cursor = cursor_over(batch, left < BATCH_SIZE ? left : BATCH_SIZE);

		if (!elf_file_read(elf, header->sh_offset + at, batch, cursor.size))
			return false;
		while (cursor_left(&cursor)) {
			struct elf_symbol symbol = symtab_read_symbol(elf, &cursor);

			if (!cursor.failed)
				add_symbol(symtab, elf, &symbol);
		}
	}
	spans_sort(&symtab->symbols);
	return symtab->symbols.len > 0;
}

struct symtab *symtab_load(struct elf_file *elf, uint32_t type)
{
	const struct elf_section *table = elf_file_section_of_type(elf, type);

	if (!table)
		return NULL;
	if (table->header.sh_link >= elf->sections.len ||
	    elf->sections.items[table->header.sh_link].header.sh_type != SHT_STRTAB) {
		elf_file_fault(elf, "its table of symbols is damaged");
		return NULL;
	}
	struct symtab *symtab = mem_alloc(sizeof(*symtab));
	section_init(&symtab->names, elf, &elf->sections.items[table->header.sh_link]);
	symtab->keeps_names = symtab->names.size <= EAGER_NAMES_MAX;
	if (read_symbols(symtab, elf, &table->header) &&
	    !(symtab->keeps_names && section_read(&symtab->names, 0, symtab->names.size).failed))
		return symtab;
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

/* Chooses among the symbols that have the start and the size of `symbol`, and the flags in `required`. */
static const char *best_alias(struct symtab *symtab, const struct span *symbol, uint64_t required,
			      const char *preferred)
{
	size_t rank = spans_rank(&symtab->symbols, symbol->start);
	struct alias best = { 0 };

	for (size_t back = 1; back <= rank && back <= ALIASES_MAX; back++) {
		const struct span *other = &symtab->symbols.items[rank - back];

		if (other->start != symbol->start)
			break;
		if (other->size != symbol->size || (other->value & required) != required)
			continue;
		struct alias alias = { name_of(symtab, other), (enum binding)(other->value >> BINDING_SHIFT) };
		if (alias.raw && preferred && strcmp(alias.raw, preferred) == 0)
			return alias.raw;
		if (alias.raw && (!best.raw || names_compare_aliases(alias, best) < 0))
			best = alias;
	}
	return best.raw;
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
static const char *whole_of(struct symtab *symtab, const char *name)
{
	size_t length = names_function_length(name);

	if (name[length] != '.' || names_is_mangled(name))
		return name;
	if (!symtab->plain_symbols.len)
		index_plain_names(symtab);
	uint32_t id = interner_find(&symtab->plain_names, name, length);
	if (id == INTERNER_ABSENT || symtab->plain_symbols.items[id] == AMBIGUOUS)
		return name;
	return best_alias(symtab, &symtab->symbols.items[symtab->plain_symbols.items[id]], 0, NULL);
}

const char *symtab_find(struct symtab *symtab, uint64_t address, const char *preferred)
{
	const struct span *symbol = symtab ? spans_find(&symtab->symbols, address) : NULL;
	const char *name = symbol ? best_alias(symtab, symbol, 0, preferred) : NULL;

	return name ? whole_of(symtab, name) : NULL;
}

const char *symtab_find_label(struct symtab *symtab, uint64_t start, uint64_t address)
{
	size_t rank = symtab ? spans_rank(&symtab->symbols, address) : 0;
	const struct span *last = rank ? &symtab->symbols.items[rank - 1] : NULL;

	return last && last->start == start && !last->size ? best_alias(symtab, last, 0, NULL) : NULL;
}

const char *symtab_find_indirect(struct symtab *symtab, uint64_t address)
{
	const struct span *symbol = symtab ? spans_find(&symtab->symbols, address) : NULL;

	return symbol && symbol->start == address ? best_alias(symtab, symbol, IS_INDIRECT, NULL) : NULL;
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
