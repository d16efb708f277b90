/* One mapped file: the frames found for its offsets so far, and the sources to find more. */
#pragma once

#include "symbols/context.h"

/* One frame, with strings in the module's interner. */
struct place {
	uint32_t name, file;
	uint32_t start_line, line;
};

/* In the order in which memory is given up. */
enum module_release { RELEASE_BYTES, RELEASE_SOURCES, RELEASE_FRAMES, RELEASE_COUNT };

struct module {
	struct file *file;
	struct symbol_context *context;
	struct build_id build_id;
	uint64_t last_used;

	struct sources *sources; /* NULL until they are needed, and after they were released */
	bool is_unreadable;
	uint64_t opened_at, cost; /* the cost is the time spent on the sources since then */

	struct table offsets; /* from a file offset to the number of its chain */
	struct interner chains; /* arrays of places */
	struct interner strings;
	struct table shown; /* from the number of a raw name to that of the name that frames show */
	size_t interned_bytes;
};

NEVER_NULL struct module *module_create(struct file *file, struct symbol_context *context);
void module_destroy(struct module *module);

/* The function that holds a file offset, then those inlined into it there. They are valid until the next call. */
const struct place *module_find(struct module *module, uint64_t offset, size_t *count);
void module_each_function(struct module *module, function_visitor *visit, void *context);
size_t module_memory(const struct module *module);
void module_release(struct module *module, enum module_release depth, uint64_t now);
