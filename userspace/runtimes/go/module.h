/* Finds a Go program's function table, and the two addresses that its offsets count from. */
#pragma once

#include "elf/bytes.h"

#define GO_MAGIC_1_18 0xfffffff0
#define GO_MAGIC_1_20 0xfffffff1

/* The table's header: the runtime's pcHeader. The last five are offsets from its start. */
struct go_header {
	uint32_t magic;
	uint8_t padding[2], instruction_size, pointer_size;
	uint64_t function_count, file_count, text;
	uint64_t names, units, files, values, functions;
};

struct go_module {
	struct go_header header;
	struct elf_bytes bytes; /* from the header on; the caller frees them */
	uint64_t text;
	uint64_t function_data[2]; /* the symbol go:func.*, by each layout that the header allows; or 0 */
};

bool go_module_may_be_in(struct elf_file *elf);
bool go_module_find(struct elf_file *elf, struct go_module *module);
