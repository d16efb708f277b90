#include "elf/symbols.h"

#include <string.h>
#include <sys/param.h>

#define SYMBOLS_MAX (16 << 20)
/* A whole number of entries of either width. */
#define BATCH_SIZE ((size_t)48 << 10)

struct elf_symbol elf_symbol_read(const struct elf_file *elf, struct cursor *cursor)
{
	bool is_wide = elf_file_is_wide(elf);
	struct elf_symbol symbol = { .name = cursor_u32(cursor) };

	if (!is_wide) {
		symbol.address = cursor_u32(cursor);
		symbol.size = cursor_u32(cursor);
	}
	uint8_t info = (uint8_t)cursor_u16(cursor);
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	symbol.section = cursor_u16(cursor);
	if (is_wide) {
		symbol.address = cursor_u64(cursor);
		symbol.size = cursor_u64(cursor);
	}
	return symbol;
}

bool elf_symbols_each(struct elf_file *elf, uint32_t type, struct section *names, elf_symbol_visitor *visit,
		      void *context)
{
	const struct elf_section *table = elf_file_section_of_type(elf, type);

	section_init(names, elf, NULL);
	if (!table)
		return false;
	const Elf64_Shdr *header = &table->header;
	if (header->sh_link >= elf->sections.len || elf->sections.items[header->sh_link].header.sh_type != SHT_STRTAB)
		return elf_file_fault(elf, "its table of symbols is damaged");
	if (header->sh_size / sizeof(Elf64_Sym) > SYMBOLS_MAX)
		return elf_file_fault(elf, "it has too many symbols");
	section_init(names, elf, &elf->sections.items[header->sh_link]);
	AUTO_FREE uint8_t *batch = mem_alloc(BATCH_SIZE);
	for (uint64_t at = 0; at < header->sh_size; at += BATCH_SIZE) {
		struct cursor cursor = cursor_over(batch, MIN(header->sh_size - at, BATCH_SIZE));

		if (!elf_file_read(elf, header->sh_offset + at, batch, cursor.size))
			return false;
		while (cursor_left(&cursor)) {
			struct elf_symbol symbol = elf_symbol_read(elf, &cursor);

			if (!cursor.failed && !visit(context, &symbol))
				return true;
		}
	}
	return true;
}

struct named_walk {
	bool only_variables;
	elf_named_visitor *visit;
	void *context;
	struct section names;
	bool has_ended;
};

static bool visit_with_name(void *context, const struct elf_symbol *symbol)
{
	struct named_walk *walk = context;

	if (symbol->section == SHN_UNDEF || (walk->only_variables && symbol->type != STT_OBJECT))
		return true;
	/* All at once, which takes far fewer reads. */
	if (!walk->names.loaded && section_read(&walk->names, 0, walk->names.size).failed)
		return false;
	const char *name = section_string(&walk->names, symbol->name);
	walk->has_ended = name && !walk->visit(walk->context, name, symbol);
	return !walk->has_ended;
}

static void walk_both_tables(struct elf_file *elf, struct named_walk walk)
{
	static const uint32_t types[] = { SHT_DYNSYM, SHT_SYMTAB };

	for (size_t i = 0; i < ARRAY_LEN(types) && !walk.has_ended; i++) {
		elf_symbols_each(elf, types[i], &walk.names, visit_with_name, &walk);
		section_deinit(&walk.names);
	}
}

void elf_variables_each(struct elf_file *elf, elf_named_visitor *visit, void *context)
{
	walk_both_tables(elf, (struct named_walk){ true, visit, context });
}

struct name_search {
	const char *name;
	struct elf_symbol *symbol;
	bool is_found;
};

static bool visit_by_name(void *context, const char *name, const struct elf_symbol *symbol)
{
	struct name_search *search = context;

	search->is_found = strcmp(name, search->name) == 0;
	*search->symbol = *symbol;
	return !search->is_found;
}

bool elf_symbol_find(struct elf_file *elf, const char *name, struct elf_symbol *symbol)
{
	struct name_search search = { name, symbol };

	walk_both_tables(elf, (struct named_walk){ false, visit_by_name, &search });
	return search.is_found;
}

bool elf_may_export(struct elf_file *elf, const char *name)
{
	const struct elf_section *table = elf_file_section_of_type(elf, SHT_GNU_HASH);
	struct {
		uint32_t buckets, first_symbol, filter_words, filter_shift;
	} head;
	uint32_t hash = 5381, symbol, chain[64] = { 0 };

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	if (!table || !elf_file_read(elf, table->header.sh_offset, &head, sizeof(head)) || !head.buckets)
		return elf_file_section_of_type(elf, SHT_HASH) && elf_symbol_find(elf, name, &(struct elf_symbol){ 0 });
	uint64_t buckets = sizeof(head) + head.filter_words * (elf_file_is_wide(elf) ? 8ULL : 4ULL);
	if (!elf_file_read(elf, table->header.sh_offset + buckets + hash % head.buckets * 4ULL, &symbol,
			   sizeof(symbol)) ||
	    !symbol)
		return false;
	uint64_t start = buckets + (head.buckets + (uint64_t)(symbol - head.first_symbol)) * 4;
	if (start >= table->header.sh_size || !elf_file_read(elf, table->header.sh_offset + start, chain,
							     MIN(sizeof(chain), table->header.sh_size - start)))
		return false;
	/* The lowest bit of a hash ends its chain. */
	for (size_t i = 0; i < ARRAY_LEN(chain) && (chain[i] ^ hash) > 1; i++) {
		if (chain[i] & 1)
			return false;
	}
	return true;
}
