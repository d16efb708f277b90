/* CPython's code objects, read from an untrusted process that may be changing them. */
#pragma once

#include "base/vec.h"
#include "bpf/abi/runtimes.h"
#include "profile/profile.h"
#include "runtimes/memory.h"

#include <stdbool.h>

#define PYTHON_LONGEST_NAME 4096 /* characters; longer ones are cut */
#define PYTHON_LARGEST_LINE_TABLE (1 << 20)

struct python_code {
	char *name, *file; /* in UTF-8. From 3.11 on, the name is the qualified one. */
	uint32_t first_line, minor;
	struct byte_vec line_table;
	bool has_lines; /* they were wanted, and could be read */
	bool is_shim; /* the interpreter's own, which Python's tracebacks leave out too */
};

/* In UTF-8. NULL for anything but a compact string, which is all that the compiler and marshal make. */
char *python_string_read(const struct python_layout *layout, const struct memory *memory, uint64_t address);
/* False, with `code` zeroed, if what lies at `address` does not look like a code object. */
bool python_code_read(const struct python_layout *layout, const struct memory *memory, uint64_t address,
		      bool with_lines, struct python_code *code);
/* The same, from BPF's copy. What the copy lacks is read from `live`, if the object is still there. */
bool python_code_from_snapshot(const struct python_layout *layout, const struct python_snapshot *snapshot,
			       const struct memory *live, bool with_lines, struct python_code *code);
void python_code_deinit(struct python_code *code);
/* The line of the instruction with that number, or 0. */
uint32_t python_code_line(const struct python_code *code, uint32_t instruction);
/* Adds the frame at that instruction, which may be NO_POSITION. */
uint32_t python_code_frame(const struct python_code *code, uint32_t instruction, struct profile *profile);
