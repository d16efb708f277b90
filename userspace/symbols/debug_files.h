/* Finds the separate files that hold a program's symbols and DWARF, and proves that they belong to its build. */
#pragma once

#include "elf/elf_file.h"
#include "symbols/context.h"

struct debug_search {
	struct elf_file *found; /* the caller owns it */
	struct error *problem; /* and this: why a file that was there could not be used. NULL if one was found. */
	bool missed; /* there was no descriptor to look with */
};

/* By build ID and by .gnu_debuglink. */
struct debug_search debug_files_find(struct symbol_context *context, struct elf_file *program);
/* The file that dwz moved part of the DWARF of `debug` to. Neither a file nor a problem if there is none. */
struct debug_search debug_files_find_shared(struct symbol_context *context, const struct elf_file *program,
					    struct elf_file *debug);
/* MiniDebugInfo: the compressed ELF file in .gnu_debugdata, or NULL. */
struct elf_file *debug_files_unpack(struct elf_file *program);
