/* Finds Ruby's version and variables in a file, which may be stripped. */
#pragma once

#include "runtimes/loops.h"

struct ruby_recognition {
	struct loop_recognition loops;
	struct ruby_process process; /* for a bias of 0 */
};

bool ruby_is_named(const char *path);
struct recognition *ruby_recognise(struct elf_file *elf);
