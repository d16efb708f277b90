/* Recognises V8 in a file, by the symbols in which it describes its objects for debuggers. */
#pragma once

#include "runtimes/runtime.h"

struct v8_recognition {
	struct recognition base;
	struct v8_process process; /* for a bias of 0 */
};

/* NULL if the file does not hold V8. */
struct recognition *v8_recognise(struct elf_file *elf);
