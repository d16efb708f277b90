/* The input serves twice: as an interpreter's file, and as a process's memory with a code object at address 0. */
#include "base/cursor.h"
#include "base/memory.h"
#include "runtimes/python/asyncio.h"
#include "runtimes/python/code.h"
#include "runtimes/python/interpreter.h"
#include "runtimes/python/threads.h"
#include "tests/fuzz/task_memory.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_input(void *context, uint64_t address, void *to, size_t size)
{
	struct cursor input = *(struct cursor *)context;

	cursor_seek(&input, address);
	const void *bytes = cursor_take(&input, size);
	if (!input.failed)
		memcpy(to, bytes, size);
	return !input.failed;
}

static void use_code(struct python_code *code)
{
	for (uint32_t instruction = 0; instruction <= UINT16_MAX; instruction = instruction * 4 + 1)
		python_code_line(code, instruction);
	python_code_deinit(code);
}

static void read_objects(const struct python_layout *layout, const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	struct memory memory = { read_input, &input };
	struct python_snapshot snapshot = { 0 };
	struct python_code code;

	if (python_code_read(layout, &memory, 0, true, &code))
		use_code(&code);
	memcpy(&snapshot, data, size < sizeof(snapshot) ? size : sizeof(snapshot));
	if (python_code_from_snapshot(layout, &snapshot, &memory, true, &code))
		use_code(&code);
	python_name_threads(&memory, &(struct runtime_process){ .python.layout = *layout },
			    &(struct named_thread){ 1, 2, 2 }, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	AUTO(elf_file) elf = elf_file_adopt(dup(fd), "/usr/lib/libpython3.9.so");
	struct python_interpreter interpreter = python_interpreter_find(elf);
	struct python_layout layout = interpreter.support == PYTHON_SUPPORTED
					      ? interpreter.layout
					      : python_row_of(8 + size % 5, false)->layout;

	layout.string_kind_shift = layout.string_kind_shift ?: 2;
	read_objects(&layout, data, size);
	read_some_tasks(&python_task_reader, &(struct python_interpreter){ .layout = layout }, data, size);
	return 0;
}
