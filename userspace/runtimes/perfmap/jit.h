/* The names of one process's generated code, from its perf map and its jitdump file. One thread uses it.
 *
 * Any user can write these files. One is taken only if it is a regular file with one name, is reached through no link,
 * belongs to the process's user or to root, and was written while the process lived. No descriptor is kept. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

#define JIT_MAP_FOLDER "/tmp"
#define JIT_LARGEST_MAP (1ULL << 30)
#define JIT_LARGEST_DUMP (4ULL << 30)

struct jit_process {
	int map_folder, dump_folder; /* descriptors of JIT_MAP_FOLDER and of the folder of `dump_path`, or -1 */
	uint32_t pid; /* in its own namespace */
	uid_t owner;
	uint64_t started, ended; /* on the monotonic clock; 0 if unknown, or for `ended` if it lives */
	const char *dump_path; /* the jit-PID.dump that it mapped, or NULL */
};

struct jit_names;

NEVER_NULL struct jit_names *jit_names_create(void);
void jit_names_destroy(struct jit_names *names);
DEFINE_AUTO(jit_names)

/* Reads what the files have gained. A file that is refused gets one notice. */
void jit_names_refresh(struct jit_names *names, const struct jit_process *process);
/* The runtime's own name for the code at `address` at the monotonic `time`, or NULL. Valid until the next refresh. */
const char *jit_names_find(const struct jit_names *names, uint64_t address, uint64_t time);
/* True if either file has named any code. */
bool jit_names_exist(const struct jit_names *names);
/* True for a path that ends in "/jit-NUMBER.dump". */
bool jit_is_dump_path(const char *path);
