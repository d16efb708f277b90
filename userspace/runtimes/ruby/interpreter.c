#include "runtimes/ruby/interpreter.h"

#include "base/text.h"
#include "elf/bytes.h"
#include "runtimes/references.h"

#include <stdio.h>

enum { SYMBOLS_IDS = 16, LOOKUP_BYTES = 384 };

static const struct ruby_layout layouts[] = {
#include "runtimes/ruby/layouts.def"
};

/* "ruby", "ruby3.1", "libruby.so.3.4" or "libruby-3.1.so.3.1". */
bool ruby_is_named(const char *path)
{
	const char *name = basename(path);

	name += text_starts_with(name, "lib") ? strlen("lib") : 0;
	return text_starts_with(name, "ruby") && strchr("-.0123456789", name[strlen("ruby")]);
}

/* Sets `text` to the version. A release may move fields, but most do not, so a new one gets its series' last row. */
static const struct ruby_layout *choose_layout(struct elf_file *elf, uint64_t address, char text[static 48])
{
	const struct ruby_layout *layout = NULL;
	struct elf_symbol symbol;
	char stated[12] = "", *at = stated;
	int32_t patch_level = 0;
	unsigned long version = 0;

	if (!elf_bytes_copy(elf, address, stated, sizeof(stated) - 1))
		*stated = 0;
	stated[strspn(stated, "0123456789.")] = 0;
	for (int part = 0; part < 3; part++, at += *at == '.')
		version = version * 100 + strtoul(at, &at, 10);
	bool is_early = exported_symbol(elf, "ruby_patchlevel", &symbol) &&
			elf_bytes_copy(elf, symbol.address, &patch_level, sizeof(patch_level)) && patch_level < 0;

	snprintf(text, 48, "%s%s", *stated ? stated : "of an unknown version", is_early ? " (pre-release)" : "");
	for (const struct ruby_layout *row = layouts; row < layouts + ARRAY_LEN(layouts); row++) {
		if (!is_early && row->version / 100 == version / 100 && row->version <= version)
			layout = row;
	}
	return layout;
}

/* rb_vm_exec is not exported from 3.3 on, but two functions that are end by jumping to it. */
static uint64_t find_loop(struct elf_file *elf)
{
	AUTO_VEC struct references one = references_of(elf, "rb_iseq_eval");
	AUTO_VEC struct references other = references_of(elf, "rb_iseq_eval_main");
	struct elf_symbol symbol;

	if (elf_symbol_find(elf, "rb_vm_exec", &symbol))
		return symbol.address;
	vec_each (a, &one) {
		vec_each (b, &other) {
			if (a->kind == REFERS_BY_JUMP && b->kind == REFERS_BY_JUMP && a->value == b->value)
				return a->value;
		}
	}
	return 0;
}

/* The look-up of an ID reads the table's last ID, and then its array, which no other function here does. */
static uint64_t find_ids_in(const struct references *references)
{
	uint64_t before = 0;

	vec_each (each, references) {
		if (each->kind != REFERS_TO_DATA)
			continue;
		if (each->value == before + SYMBOLS_IDS)
			return each->value;
		before = each->value;
	}
	return 0;
}

static uint64_t find_symbols(struct elf_file *elf)
{
	AUTO_VEC struct references references = references_of(elf, "rb_id2str");
	uint64_t ids = find_ids_in(&references);
	struct elf_symbol symbol;

	vec_each (each, &references) {
		if (ids || each->kind != REFERS_BY_JUMP)
			continue;
		AUTO_VEC struct references further = references_at(elf, each->value, LOOKUP_BYTES);
		ids = find_ids_in(&further);
	}
	return !ids && elf_symbol_find(elf, "ruby_global_symbols", &symbol) ? symbol.address + SYMBOLS_IDS : ids;
}

/* rb_during_gc() is ruby_current_vm_ptr->objspace->flags.during_gc, unless collectors can be plugged in. */
static void find_heap(struct elf_file *elf, struct ruby_process *process)
{
	AUTO_VEC struct references references = references_of(elf, "rb_during_gc");
	const struct reference *all = references.items;
	size_t count = references.len;

	for (; count && all->kind == REFERS_TO_ADDRESS; count--)
		all++;
	if (!count || all->kind != REFERS_TO_DATA)
		return;
	process->vm = all->value;
	if (count < 3 || count > 4 || all[count - 2].kind != REFERS_TO_FIELD ||
	    all[count - 1].kind != REFERS_TO_FIELD || all[count - 1].value > 64)
		return;
	process->vm_heap = (uint32_t)all[count - 2].value;
	process->heap_flags = (uint32_t)all[count - 1].value;
}

static bool find_variables(struct elf_file *elf, struct ruby_recognition *ruby)
{
	struct ruby_process *process = &ruby->process;
	AUTO_VEC struct function_ranges functions = function_ranges_read(elf);

	ruby->loops.loop = whole_function_at(elf, &functions, find_loop(elf));
	const struct elf_load *text = elf_file_load_at(elf, ruby->loops.loop.hot.start);
	if (!ruby->loops.loop.hot.size || !text ||
	    !references_thread_local(elf, "rb_thread_current", &process->context))
		return false;
	process->text = text->address;
	process->text_size = text->size;
	find_heap(elf, process);
	process->symbols = find_symbols(elf);
	return process->symbols;
}

struct recognition *ruby_recognise(struct elf_file *elf)
{
	struct elf_symbol symbol;
	char version[48];

	if (!elf_may_export(elf, "rb_thread_current") || !exported_symbol(elf, "ruby_version", &symbol))
		return NULL;
	struct ruby_recognition *ruby = mem_alloc(sizeof(*ruby));
	struct recognition *found = &ruby->loops.base;
	const struct ruby_layout *layout = choose_layout(elf, symbol.address, version);

	snprintf(found->version, sizeof(found->version), "%.31s", layout ? version : "");
	found->is_interpreter = ruby_is_named(elf->path);
	if (layout && recognition_place(found, elf) && find_variables(elf, ruby))
		ruby->process.at = *layout;
	else
		snprintf(found->refusal, sizeof(found->refusal), "is Ruby %s, which gets native frames only: %s",
			 version,
			 layout ? "flametap cannot find the interpreter's variables in this build"
				: "flametap reads Ruby 3.1 to 4.0");
	return found;
}
