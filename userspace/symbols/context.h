/* What the modules of one symbolizer share. */
#pragma once

#include "base/budget.h"
#include "elf/debug_files.h"
#include "symbols/symbolizer.h"

struct symbol_context {
	const struct symbol_options *options;
	struct debug_places *places;
	bool is_frugal; /* memory was short lately, so DWARF, the largest and least needed, is not read */
	struct interner warned; /* paths */
};

NEVER_NULL struct symbol_context *symbol_context_create(const struct symbol_options *options);
void symbol_context_destroy(struct symbol_context *context);
/* Prints `problem`, which may be NULL, unless there has been a warning for this path already. It destroys it. */
void symbol_context_warn(struct symbol_context *context, const char *path, struct error *problem);

/* True if nothing more may be read, for want of time or of memory. */
static inline bool symbol_context_hurries(const struct symbol_context *context)
{
	return (context->options->hurry && *context->options->hurry) || !budget_allows(0);
}
