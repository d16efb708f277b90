/* One mapped file: the frames found for its offsets so far, and the sources to find more. */
#pragma once

#include "symbols/context.h"

struct sources;

/* In the order in which memory is given up. */
enum module_release { RELEASE_BYTES, RELEASE_SOURCES, RELEASE_FRAMES, RELEASE_COUNT };

struct module {
	struct file *file; /* NULL if it was adopted */
	struct symbol_context *context;
	struct build_id build_id;
	uint64_t last_used;

	struct sources *sources; /* NULL until they are needed, and after they were released */
	bool is_unreadable;
	uint64_t opened_at, cost; /* the cost is the time spent on the sources since then */

	struct table offsets; /* from a file offset to its struct found_chain */
	struct interner chains; /* arrays of places */
	struct interner strings;
	struct table shown; /* from the number of a raw name to that of the name that frames show */
	size_t interned_bytes;
};

NEVER_NULL struct module *module_create(struct file *file, struct symbol_context *context);
/* For module_rename() alone. It takes the sources over. */
NEVER_NULL struct module *module_adopt(struct sources *sources);
void module_destroy(struct module *module);

/* Appends the function that holds a file offset, then those inlined into it there. */
void module_name(struct module *module, uint64_t offset, struct profile *profile, struct u32_vec *frames);
/* The same for an address in a function that begins at `start`. The frames take their module and address from `old`.
 * False, with no frames, if the code has no name. */
bool module_rename(struct module *module, uint64_t address, uint64_t start, struct frame old, struct profile *profile,
		   struct u32_vec *frames);
void module_each_function(struct module *module, function_visitor *visit, void *context);
size_t module_memory(const struct module *module);
void module_release(struct module *module, enum module_release depth, uint64_t now);
