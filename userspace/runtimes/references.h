/* Finds the variables and functions that a stripped runtime does not name, in the code of those that it exports. What
 * comes of that depends on the compiler, so its users check it. */
#pragma once

#include "arch/arch.h"
#include "elf/symbols.h"

/* A symbol that the file exports. This is quick for one that it does not. */
MUST_USE bool exported_symbol(struct elf_file *elf, const char *name, struct elf_symbol *symbol);
/* Free these with vec_free(). They are empty if the code cannot be read. */
struct references references_at(struct elf_file *elf, uint64_t address, uint64_t size);
struct references references_of(struct elf_file *elf, const char *function);
/* The thread-local variable that a function loads first. */
MUST_USE bool references_thread_local(struct elf_file *elf, const char *function, struct thread_local *place);
