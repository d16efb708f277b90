#include "symbols/context.h"

#include <errno.h>

#define WARNINGS_MAX 20

static void add_debug_dir(struct symbol_context *context, const char *folder)
{
	AUTO_FREE char *inside = mem_printf("%s/.", folder);
	char *resolved = realpath(inside, NULL);

	if (resolved)
		vec_push(&context->debug_dirs, resolved);
	else
		error_report(error_errno(errno, "cannot look for debug files in %s", folder));
}

struct symbol_context *symbol_context_create(const struct symbol_options *options)
{
	struct symbol_context *context = mem_alloc(sizeof(*context));

	context->options = options;
	vec_each (folder, &options->debug_dirs)
		add_debug_dir(context, *folder);
	if (options->debuginfod)
		error_report(debug_server_connect(options->hurry, &context->server));
	return context;
}

void symbol_context_destroy(struct symbol_context *context)
{
	vec_each (folder, &context->debug_dirs)
		free(*folder);
	vec_free(&context->debug_dirs);
	debug_server_destroy(context->server);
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
