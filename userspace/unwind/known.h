/* What a file's symbols tell a walk: where functions without rows begin, and which ones are known by name to start or
 * switch coroutines. Their unwind information, if they have any, does not say that. */
#pragma once

#include "unwind/functions.h"
#include "unwind/rows.h"

enum known_role {
	KNOWN_ROOT, /* the first function on a thread's or a coroutine's stack */
	KNOWN_RETURNED_TO, /* its address stands where that function's return address would */
	KNOWN_SENTINEL, /* the same, though the code before it may end with a call */
	KNOWN_SWITCH, /* resumes a saved context */
	KNOWN_THROWER, /* hands control to an exception's handler */
};

struct known_function {
	struct function_range range;
	enum known_role role;
};

struct known_functions {
	struct u32_vec starts; /* file offsets within the gaps, in order */
	struct VEC(struct known_function) named;
};

/* Adds to `known`, which starts as zeros. */
void known_read(struct known_functions *known, struct elf_file *elf, const struct function_ranges *gaps);
void known_deinit(struct known_functions *known);
/* Overrides the table's rows for the named functions and for `throwers`. */
void known_write_rows(struct known_functions *known, struct elf_file *elf, const struct function_ranges *throwers,
		      struct row_writer *writer);
