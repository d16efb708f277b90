#include "symbols/symbolizer.h"

#include "base/clock.h"
#include "symbols/advice.h"
#include "symbols/kernel/kernel.h"
#include "symbols/module.h"
#include "symbols/names.h"

#include <inttypes.h>

#define MEMORY_LIMIT (24 << 20)
#define FRUGAL_TIME (60 * NS_PER_S)

struct symbolizer {
	struct symbol_context *context;
	uint64_t uses; /* counts look-ups, to tell which module was used last */
	uint64_t frugal_until;
	bool has_made_room; /* since it was last trimmed */
	struct table modules; /* from a file's ID to its struct module * */
	struct kernel_symbols *kernel;
};

uint32_t symbol_options_naming(const struct symbol_options *options)
{
	return options->lines * NAMING_LINES | options->no_inline * NAMING_NO_INLINE |
	       options->signatures * NAMING_SIGNATURES | options->no_demangle * NAMING_NO_DEMANGLE;
}

struct symbol_options symbol_options_with(struct symbol_options options, uint32_t naming)
{
	options.lines |= naming & NAMING_LINES;
	options.no_inline |= naming & NAMING_NO_INLINE;
	options.signatures |= naming & NAMING_SIGNATURES;
	options.no_demangle |= naming & NAMING_NO_DEMANGLE;
	return options;
}

struct symbolizer *symbolizer_create(const struct symbol_options *options)
{
	struct symbolizer *symbolizer = mem_alloc(sizeof(*symbolizer));

	symbolizer->context = symbol_context_create(options);
	symbolizer->modules = TABLE(uint64_t, struct module *);
	symbolizer->kernel = kernel_symbols_create("/proc");
	return symbolizer;
}

static struct module *module_at(const struct symbolizer *symbolizer, size_t index)
{
	return *(struct module **)table_value(&symbolizer->modules, index);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	for (size_t i = 0; i < symbolizer->modules.len; i++)
		module_destroy(module_at(symbolizer, i));
	table_deinit(&symbolizer->modules);
	kernel_symbols_destroy(symbolizer->kernel);
	symbol_context_destroy(symbolizer->context);
	free(symbolizer);
}

/* The names that were found stay. */
static void make_room(struct symbolizer *symbolizer)
{
	for (size_t i = 0; i < symbolizer->modules.len; i++)
		module_release(module_at(symbolizer, i), RELEASE_SOURCES, UINT64_MAX);
	budget_settle();
	symbolizer->context->is_frugal = true;
	symbolizer->frugal_until = clock_now() + FRUGAL_TIME;
}

static struct module *module_of(struct symbolizer *symbolizer, struct file *file)
{
	uint64_t id = file_id(file);
	struct module **module = table_put(&symbolizer->modules, &id, NULL);

	if (!*module)
		*module = module_create(file, symbolizer->context);
	(*module)->last_used = ++symbolizer->uses;
	return *module;
}

void symbolizer_user(struct symbolizer *symbolizer, struct file *file, uint64_t offset, struct profile *profile,
		     struct u32_vec *frames)
{
	if (!symbolizer->has_made_room && budget_level() >= BUDGET_TIGHT) {
		symbolizer->has_made_room = true;
		make_room(symbolizer);
	}
	module_name(module_of(symbolizer, file), offset, profile, frames);
}

void symbolizer_kernel(struct symbolizer *symbolizer, uint64_t address, uint64_t time, struct profile *profile,
		       struct u32_vec *frames)
{
	const struct symbol_options *options = symbolizer->context->options;
	struct kernel_symbol symbol =
		kernel_symbols_find(symbolizer->kernel, address, time, !symbol_context_hurries(symbolizer->context));
	AUTO_FREE char *module = mem_printf("[%s]", symbol.owner);
	AUTO_FREE char *name = NULL;

	if (symbol.name)
		name = names_display(symbol.name, options);
	else
		name = symbol.is_hidden ? mem_string(module) : mem_printf("[kernel+0x%" PRIx64 "]", address);
	struct frame frame = { .kind = FRAME_KERNEL,
			       .name = profile_add_string(profile, name),
			       .module = profile_add_string(profile, module) };
	if (options->addresses && symbol.offset) {
		frame.mapping = MAPPING_OWN;
		frame.address = symbol.offset;
	}
	vec_push(frames, profile_add_frame(profile, &frame));
}

void symbolizer_kernel_change(struct symbolizer *symbolizer, uint64_t address, uint32_t size, const char *name,
			      bool added, uint64_t time)
{
	kernel_symbols_change(symbolizer->kernel, address, size, name, added, time);
}

void symbolizer_each_function(struct symbolizer *symbolizer, struct file *file, function_visitor *visit, void *context)
{
	module_each_function(module_of(symbolizer, file), visit, context);
}

static void drop_unshared(struct symbolizer *symbolizer)
{
	for (size_t i = symbolizer->modules.len; i-- > 0;) {
		struct module *module = module_at(symbolizer, i);
		uint64_t id = file_id(module->file);

		if (file_is_unshared(module->file)) {
			table_remove(&symbolizer->modules, &id);
			module_destroy(module);
		}
	}
}

static int least_recent_first(const void *left, const void *right)
{
	return COMPARE((*(struct module *const *)left)->last_used, (*(struct module *const *)right)->last_used);
}

size_t symbolizer_memory(const struct symbolizer *symbolizer)
{
	size_t total = 0;

	for (size_t i = 0; i < symbolizer->modules.len; i++)
		total += module_memory(module_at(symbolizer, i));
	return total;
}

void symbolizer_trim_to(struct symbolizer *symbolizer, size_t limit, uint64_t now)
{
	AUTO_VEC struct VEC(struct module *) modules = { 0 };

	drop_unshared(symbolizer);
	size_t total = symbolizer_memory(symbolizer);
	if (total <= limit)
		return;
	vec_append(&modules, symbolizer->modules.values, symbolizer->modules.len);
	vec_sort(&modules, least_recent_first);
	for (enum module_release depth = 0; depth < RELEASE_COUNT; depth++) {
		for (size_t i = 0; i < modules.len && total > limit; i++) {
			total -= module_memory(modules.items[i]);
			module_release(modules.items[i], depth, now);
			total += module_memory(modules.items[i]);
		}
	}
}

void symbolizer_trim(struct symbolizer *symbolizer)
{
	symbolizer_trim_to(symbolizer, MEMORY_LIMIT, clock_now());
	symbolizer->has_made_room = false;
	symbolizer->context->is_frugal = clock_now() < symbolizer->frugal_until;
	if (budget_level() >= BUDGET_TIGHT)
		make_room(symbolizer);
}

void symbolizer_print_advice(const struct symbolizer *symbolizer, const struct profile *profile)
{
	advice_print(profile, symbolizer->context->options);
}
