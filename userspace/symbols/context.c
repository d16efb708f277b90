#include "symbols/context.h"

#define WARNINGS_MAX 20

struct symbol_context *symbol_context_create(const struct symbol_options *options)
{
	struct symbol_context *context = mem_alloc(sizeof(*context));

	context->options = options;
	context->places = debug_places_create(&options->debug_dirs, options->debuginfod, options->hurry);
	return context;
}

void symbol_context_destroy(struct symbol_context *context)
{
	debug_places_destroy(context->places);
	interner_deinit(&context->warned);
	free(context);
}

void symbol_context_warn(struct symbol_context *context, const char *path, struct error *problem)
{
	size_t count = interner_count(&context->warned);

	if (!problem || count > WARNINGS_MAX || interner_add(&context->warned, path, strlen(path)) != count) {
		error_destroy(problem);
		return;
	}
	error_report(error_wrap(problem, "some frames of %s lack names or lines", path));
	if (count == WARNINGS_MAX)
		notice("further files that cannot be read will not be listed");
}
