#include "runtimes/references.h"

#include "elf/bytes.h"

#include <sys/param.h>

enum { LARGEST_FUNCTION = 1 << 20, LARGEST_GETTER = 64 };

bool exported_symbol(struct elf_file *elf, const char *name, struct elf_symbol *symbol)
{
	return elf_may_export(elf, name) && elf_symbol_find(elf, name, symbol);
}

struct references references_at(struct elf_file *elf, uint64_t address, uint64_t size)
{
	const struct arch *arch = arch_of(elf);
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, address, MIN(size, LARGEST_FUNCTION));
	struct references references = { 0 };

	if (arch && arch->list_references)
		arch->list_references(elf_bytes_cursor(&code), address, &references);
	return references;
}

struct references references_of(struct elf_file *elf, const char *function)
{
	struct elf_symbol symbol;

	return exported_symbol(elf, function, &symbol) ? references_at(elf, symbol.address, symbol.size)
						       : (struct references){ 0 };
}

/* On arm64, Ruby from 3.3 on reads its variable in a function of its own. */
static bool find_in_callee(struct elf_file *elf, const struct elf_symbol *caller, struct thread_local *place)
{
	AUTO_VEC struct references references = references_at(elf, caller->address, caller->size);

	if (!references.len || references.items->kind != REFERS_BY_CALL)
		return false;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, references.items->value, LARGEST_GETTER);
	struct cursor getter = elf_bytes_cursor(&code);

	return arch_of(elf)->find_thread_local(getter, references.items->value, place);
}

bool references_thread_local(struct elf_file *elf, const char *function, struct thread_local *place)
{
	static const char glibc[] = "libc.so.6";
	const struct arch *arch = arch_of(elf);
	struct elf_symbol symbol;

	if (!arch || !arch->find_thread_local || !exported_symbol(elf, function, &symbol))
		return false;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, symbol.address, MIN(symbol.size, LARGEST_FUNCTION));
	AUTO_BYTES struct elf_bytes names = elf_bytes_of_section(elf, elf_file_section(elf, ".dynstr"));
	if (!arch->find_thread_local(elf_bytes_cursor(&code), symbol.address, place) &&
	    !find_in_callee(elf, &symbol, place))
		return false;
	if (place->model == TLS_IN_GLIBC && names.size && !memmem(names.data, names.size, glibc, sizeof(glibc)))
		place->model = TLS_IN_MUSL;
	return true;
}
