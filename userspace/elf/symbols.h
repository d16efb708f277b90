/* The entries of an ELF file's symbol tables, .symtab and .dynsym. */
#pragma once

#include "elf/section.h"

struct elf_symbol {
	uint64_t address, size;
	uint32_t name; /* an offset in the table's strings */
	uint16_t section;
	uint8_t type, binding;
};

/* Returns false to end the walk. */
typedef bool elf_symbol_visitor(void *context, const struct elf_symbol *symbol);
typedef bool elf_named_visitor(void *context, const char *name, const struct elf_symbol *symbol);

/* Sets up `names`, which the caller must end in any case, and visits the table of this type (SHT_SYMTAB or SHT_DYNSYM).
 * False if there is none, or it cannot be read. */
bool elf_symbols_each(struct elf_file *elf, uint32_t type, struct section *names, elf_symbol_visitor *visit,
		      void *context);
/* Visits the defined variables: the dynamic ones, then the static ones, which may repeat them. It reads both tables, so
 * one walk is cheaper than many look-ups. */
void elf_variables_each(struct elf_file *elf, elf_named_visitor *visit, void *context);
/* The first defined symbol of this name, dynamic or static. */
MUST_USE bool elf_symbol_find(struct elf_file *elf, const char *name, struct elf_symbol *symbol);
/* False if the file's hash table shows that it exports no such symbol, which takes only a few small reads. */
bool elf_may_export(struct elf_file *elf, const char *name);
/* Decodes the next entry of a symbol table of `elf`. */
struct elf_symbol elf_symbol_read(const struct elf_file *elf, struct cursor *cursor);
