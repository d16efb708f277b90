/* All that is known about one mapped file: what has been read of it, and the frames found for its offsets. */
#pragma once

#include "symbols/symbolizer.h"
#include "symbols/symtab.h"

/* One frame, with strings in the module's interner. */
struct place {
	uint32_t name, file;
	uint32_t start_line, line;
};
/* The function that holds an address, then those inlined into it there, outermost first. */
struct place_vec VEC(struct place);

struct module {
	struct file *file;
	const struct symbol_options *options;
	uint64_t last_used;
	bool warned;
	bool is_opened;
	struct elf_file *elf; /* NULL if it could not be read */
	struct symtab *symtab, *dynsym;

	struct interner strings;
	size_t string_bytes;
	struct interner chains; /* arrays of places */
	struct table offsets; /* from a file offset to the number of its chain */
};

NEVER_NULL struct module *module_create(struct file *file, const struct symbol_options *options);
void module_destroy(struct module *module);

/* The places for a file offset; there is at least one. They are valid until the next call. */
const struct place *module_find(struct module *module, uint64_t offset, size_t *count);
void module_each_function(struct module *module, function_visitor *visit, void *context);
size_t module_memory(const struct module *module);
