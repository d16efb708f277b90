/* Recognising CPython in a program or a shared library. It needs no symbols. */
#pragma once

#include "bpf/abi/runtimes.h"
#include "elf/elf_file.h"

enum python_support { PYTHON_ABSENT, PYTHON_UNSUPPORTED, PYTHON_SUPPORTED };

struct python_interpreter {
	enum python_support support;
	char version[32]; /* "3.12", or "" if it is not known */
	/* The rest is valid for PYTHON_SUPPORTED. */
	struct python_layout layout;
	/* _PyRuntime lies `runtime_distance` bytes after the place where the file offset `text_offset` is mapped. That
	 * offset starts the first executable segment. */
	uint64_t text_offset, runtime_distance;
};

/* `elf` is untrusted, and may be NULL. Of any other than CPython it reads only the headers. */
struct python_interpreter python_interpreter_find(struct elf_file *elf);
