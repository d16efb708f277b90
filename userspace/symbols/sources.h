/* The places that one file's names can come from, each opened when it is first needed. */
#pragma once

#include "runtimes/own_table.h"
#include "symbols/context.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/plt.h"
#include "symbols/symtab.h"
#include "unwind/functions.h"

enum table_source { TABLE_OWN, TABLE_SEPARATE, TABLE_MINI, TABLE_DYNAMIC, TABLE_COUNT };

struct sources {
	struct symbol_context *context;
	struct elf_file *program;
	struct elf_file *separate, *shared, *mini; /* each may be NULL */
	struct error *problem; /* in finding those */
	bool missed;

	struct symtab *tables[TABLE_COUNT];
	struct debug_info *debug_info;
	struct own_table *own;
	struct function_ranges functions;
	struct plt *plt;
	bool has_tried_table[TABLE_COUNT], has_tried_debug_info, has_tried_own, has_tried_functions;
};

/* NULL, with errno, as for elf_file_open(). `file` and `context` must outlive it. */
struct sources *sources_open(struct file *file, struct symbol_context *context);
/* It takes both files over. `separate` may be NULL, and `program` may be a debug file in the program's place. */
NEVER_NULL struct sources *sources_create(struct elf_file *program, struct elf_file *separate,
					  struct symbol_context *context);
void sources_destroy(struct sources *sources);

/* These give NULL for what the file lacks, and in a hurry for what is not yet loaded. */
struct symtab *sources_table(struct sources *sources, enum table_source which);
struct debug_info *sources_debug_info(struct sources *sources);
const struct own_table *sources_own_table(struct sources *sources);
/* The function that the unwind table has at a file offset. */
const struct function_range *sources_function_at(struct sources *sources, uint64_t offset);

/* Ends a look-up: closes descriptors and warns of damage. False if a lack of descriptors spoiled it, in which case the
 * sources should be destroyed and opened again. */
bool sources_rest(struct sources *sources);
size_t sources_memory(const struct sources *sources);
/* Gives up the bytes that are cheap to read again. */
void sources_shed(struct sources *sources);
