#include "runtimes/own_table.h"

#include "runtimes/runtime.h"

bool own_table_write_rows(struct elf_file *elf, struct row_writer *writer)
{
	each_runtime (runtime, own_table)
		if (runtime->own_table->write_rows(elf, writer))
			return true;
	return false;
}

struct own_table *own_table_read(struct elf_file *elf)
{
	each_runtime (runtime, own_table) {
		struct own_table *table = runtime->own_table->read(elf);

		if (table) {
			table->reader = runtime->own_table;
			return table;
		}
	}
	return NULL;
}

void own_table_destroy(struct own_table *table)
{
	if (table)
		table->reader->destroy(table);
}
