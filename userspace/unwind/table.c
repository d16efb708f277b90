#include "unwind/table.h"

#include "arch/arch.h"
#include "runtimes/own_table.h"
#include "unwind/cfi_rows.h"
#include "unwind/gaps.h"

static size_t write_cfi(struct elf_file *elf, enum cfi_section section, struct row_writer *writer)
{
	AUTO_CFI struct cfi cfi;

	cfi_read(&cfi, elf, section);
	return cfi.damaged + cfi_write_rows(&cfi, elf, writer);
}

struct error *unwind_table_build(int fd, struct unwind_table *table)
{
	__attribute__((cleanup(rows_deinit))) struct row_writer writer;
	AUTO(elf_file) elf = elf_file_borrow(fd);

	rows_init(&writer, table);
	if (!elf || arch_of(elf) != arch_of_host())
		return error_new("it is not an ELF file for this machine");
	bool has_own = own_table_write_rows(elf, &writer);
	size_t damaged = write_cfi(elf, CFI_EH_FRAME, &writer);

	/* A language's own table says more than the .debug_frame that repeats it. */
	if (!has_own)
		damaged += write_cfi(elf, CFI_DEBUG_FRAME, &writer);
	gaps_write_rows(elf, &writer);
	return damaged ? error_new("its unwind information is damaged in %zu place%s", damaged, damaged == 1 ? "" : "s")
		       : NULL;
}

void unwind_table_deinit(struct unwind_table *table)
{
	vec_free(&table->rows);
	vec_free(&table->rules);
}
