/* Finds PHP's version, globals and loop in a file, which may be stripped. */
#pragma once

#include "runtimes/loops.h"

struct php_recognition {
	struct loop_recognition loops;
	struct whole_function collector;
	struct php_process process; /* for a bias of 0 */
};

bool php_is_named(const char *path);
struct recognition *php_recognise(struct elf_file *elf);
