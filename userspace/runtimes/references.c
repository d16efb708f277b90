#include "runtimes/references.h"

#include "elf/bytes.h"

#include <sys/param.h>

enum { LARGEST_FUNCTION = 1 << 20 };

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

bool references_thread_local(struct elf_file *elf, const char *function, struct thread_local *place)
{
	static const char glibc[] = "libc.so.6";
	const struct arch *arch = arch_of(elf);
	struct elf_symbol symbol;

	if (!arch || !arch->find_thread_local || !exported_symbol(elf, function, &symbol))
		return false;
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, symbol.address, MIN(symbol.size, LARGEST_FUNCTION));
	AUTO_BYTES struct elf_bytes names = elf_bytes_of_section(elf, elf_file_section(elf, ".dynstr"));
	if (!arch->find_thread_local(elf_bytes_cursor(&code), symbol.address, place))
		return false;
	if (place->model == TLS_IN_GLIBC && names.size && !memmem(names.data, names.size, glibc, sizeof(glibc)))
		place->model = TLS_IN_MUSL;
	return true;
}
