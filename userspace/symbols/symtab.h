/* The functions of one ELF symbol table: .symtab or .dynsym. Names are raw, and valid until symtab_shed(). */
#pragma once

#include "elf/section.h"
#include "symbols/names.h"

struct symtab;

/* NULL if `elf` has no table of this type (SHT_SYMTAB or SHT_DYNSYM) with a function in it. `elf` must outlive it. */
struct symtab *symtab_load(struct elf_file *elf, uint32_t type);
void symtab_destroy(struct symtab *symtab);

/* These take NULL for an empty table. */
/* Appends the names of the function whose size covers `address`, the best known first. */
void symtab_find(struct symtab *symtab, uint64_t address, struct alias_vec *aliases);
/* The size of that function, or of that piece of one, and its start; or 0. */
uint64_t symtab_extent(struct symtab *symtab, uint64_t address, uint64_t *start);
/* For the name of a piece, the best name of its function. Any other name stays as it is. */
const char *symtab_whole_of(struct symtab *symtab, const char *name);
/* The best name among the symbols of size zero at `start`, if no other symbol lies between it and `address`. */
const char *symtab_find_label(struct symtab *symtab, uint64_t start, uint64_t address);
/* The last symbol up to `address`, if it has size zero and is global or declared a function. Otherwise 0. */
uint64_t symtab_find_unsized(struct symtab *symtab, uint64_t address);
/* The best name of the indirect function whose resolver is at `address`. */
const char *symtab_find_indirect(struct symtab *symtab, uint64_t address);
/* Visits each symbol that is declared a function, and is not an indirect one. */
typedef void symtab_visitor(void *context, const char *name, uint64_t address);
void symtab_each(struct symtab *symtab, symtab_visitor *visit, void *context);
size_t symtab_memory(const struct symtab *symtab);
void symtab_shed(struct symtab *symtab);
