/* Recognising CPython in a program or a shared library. From 3.11 on it needs no symbols. */
#pragma once

#include "bpf/abi/runtimes.h"
#include "elf/elf_file.h"

enum python_support { PYTHON_ABSENT, PYTHON_UNSUPPORTED, PYTHON_SUPPORTED };

/* What only the host needs, to find an attribute or an item. */
struct python_objects {
	uint32_t type, header_size;
	uint32_t type_dict_offset, type_keys;
	uint32_t dict_keys, dict_values, values_items;
	int32_t managed_dict; /* before an instance */

	/* For asyncio's tasks. */
	uint32_t type_name, type_size, type_base;
	uint32_t set_mask, set_table;
	uint32_t generator_frame; /* a pointer before 3.11 */
	uint32_t generator_state; /* a byte, which 3.10 has in the frame */
	int32_t state_created, state_executing;
	/* The top of a frame's values is a count from `frame_values` in 3.10 to 3.13, and otherwise a pointer. */
	uint32_t frame_values, frame_top;
	uint32_t code_bytes; /* before 3.11 */
	uint32_t thread_tasks, interpreter_tasks; /* from 3.14 on */
};

struct python_row {
	struct python_layout layout;
	struct python_objects objects;
};

/* NULL for a version that is not known. */
const struct python_row *python_row_of(unsigned minor, bool is_free_threaded);

struct python_interpreter {
	enum python_support support;
	char version[32]; /* "3.12", or "" if it is not known */
	/* The rest is valid for PYTHON_SUPPORTED. */
	struct python_layout layout;
	uint64_t runtime; /* the address of _PyRuntime */
	uint64_t loop; /* and before 3.11, of the eval loop */
};

/* `elf` is untrusted, and may be NULL. Of any other than CPython it reads little but the headers. */
struct python_interpreter python_interpreter_find(struct elf_file *elf);
