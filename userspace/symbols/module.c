#include "symbols/module.h"

#include "symbols/names.h"

#include <inttypes.h>

struct module *module_create(struct file *file, const struct symbol_options *options)
{
	struct module *module = mem_alloc(sizeof(*module));

	module->file = file_retain(file);
	module->options = options;
	module->offsets = TABLE(uint64_t, uint32_t);
	return module;
}

void module_destroy(struct module *module)
{
	symtab_destroy(module->symtab);
	symtab_destroy(module->dynsym);
	elf_file_destroy(module->elf);
	interner_deinit(&module->strings);
	interner_deinit(&module->chains);
	table_deinit(&module->offsets);
	file_release(module->file);
	free(module);
}

static void open_module(struct module *module)
{
	if (module->is_opened || (module->options->hurry && *module->options->hurry))
		return;
	module->is_opened = true;
	module->elf = elf_file_open((struct elf_origin){ module->file });
	if (module->elf) {
		module->symtab = symtab_load(module->elf, SHT_SYMTAB, true);
		module->dynsym = symtab_load(module->elf, SHT_DYNSYM, true);
	}
	elf_file_rest(module->elf);
}

const struct place *module_find(struct module *module, uint64_t offset, size_t *count)
{
	bool added;
	uint32_t *chain = table_put(&module->offsets, &offset, &added);

	if (added) {
		uint64_t address = offset;

		open_module(module);
		if (module->elf)
			elf_file_address(module->elf, offset, &address);
		const char *raw = symtab_find(module->symtab ? module->symtab : module->dynsym, address);
		AUTO_FREE char *name =
			raw ? names_display(raw, module->options)
			    : mem_printf("[%s+0x%" PRIx64 "]", basename(file_path(module->file)), address);
		struct place place = { interner_add_string(&module->strings, name) };
		*chain = interner_add(&module->chains, &place, sizeof(place));
	}
	*count = 1;
	return interner_get(&module->chains, *chain).bytes;
}

struct function_walk {
	struct module *module;
	function_visitor *visit;
	void *context;
};

static void visit_symbol(void *context, const char *raw, uint64_t address, uint64_t size)
{
	struct function_walk *walk = context;
	uint64_t offset;

	if (names_is_piece(raw) || !elf_file_offset(walk->module->elf, address, &offset))
		return;
	AUTO_FREE char *name = names_display(raw, walk->module->options);
	walk->visit(walk->context, name, raw, offset);
}

void module_each_function(struct module *module, function_visitor *visit, void *context)
{
	struct function_walk walk = { module, visit, context };

	open_module(module);
	symtab_each(module->symtab ? module->symtab : module->dynsym, visit_symbol, &walk);
}

size_t module_memory(const struct module *module)
{
	return symtab_memory(module->symtab) + symtab_memory(module->dynsym) + 32 * module->offsets.len;
}
