/* Any bytes as .gopclntab, with the module data and inlined calls that may follow it, as the code, and as the memory.
 */
#include "runtimes/go/goroutines.h"
#include "runtimes/go/table.h"
#include "tests/fuzz/task_memory.h"
#include "tests/unit/made_elf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_frames(const struct go_table *table, uint64_t offset, size_t size)
{
	struct own_frame frames[4];
	size_t count = go_table_frames(table, offset, frames, ARRAY_LEN(frames));

	for (size_t i = 0; i < count; i++)
		if (strlen(frames[i].name) > size || strlen(frames[i].file) > size)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t code = size < 64 ? size : 64;
	AUTO_CLOSE int fd = made_elf(data + size - code, code, size % 2 ? ".go.buildinfo" : ".gopclntab", data, size);
	AUTO(elf_file) elf = elf_file_borrow(fd);
	AUTO(go_table) table = go_table_read(elf, true);
	struct go_function function;

	if (!table)
		return 0;
	for (size_t i = 0; i < go_table_count(table); i++) {
		if (!go_table_function(table, i, &function))
			continue;
		if (function.start < MADE_CODE || function.start + function.size > MADE_DATA)
			abort();
		check_frames(table, function.start, size);
		check_frames(table, function.start + function.size / 2, size);
	}
	made_check_table(fd);
	void *program = go_task_reader.open(elf);
	read_some_tasks(&go_task_reader, program, data, size);
	go_task_reader.close(program);
	return 0;
}
