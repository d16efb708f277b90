/* The names of one process's generated code, from its perf map and its jitdump file. One thread uses it.
 *
 * Any user can write these files. One is taken only if it is a regular file with one name, is reached through no link,
 * belongs to the process's user or to root, and was written while the process lived. No descriptor is kept. */
#pragma once

#include "base/memory.h"
#include "runtimes/perfmap/growth.h"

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
	struct growth *growth; /* of its map */
};

enum jit_doubt {
	JIT_CERTAIN,
	JIT_VARIES, /* the address may have had several names in that time */
	JIT_UNFLUSHED, /* the process was writing its jitdump file then, and part is still in its buffer */
};

struct jit_names;

NEVER_NULL struct jit_names *jit_names_create(void);
void jit_names_destroy(struct jit_names *names);
DEFINE_AUTO(jit_names)

/* Says that an address will be asked for. Of a large map, only the surroundings of these are kept. */
void jit_names_expect(struct jit_names *names, uint64_t address);
/* Reads what the files have gained, into at most `room` more bytes. A file that is refused gets one notice. */
void jit_names_refresh(struct jit_names *names, const struct jit_process *process, size_t room);
/* True if the expected addresses need a refresh. */
bool jit_names_are_lacking(const struct jit_names *names);
size_t jit_names_bytes(const struct jit_names *names);
/* The runtime's own name for the code at `address` throughout `when`, or NULL. Valid until the next refresh. */
const char *jit_names_find(const struct jit_names *names, uint64_t address, struct interval when,
			   enum jit_doubt *doubt);
/* Notes how large the process's map is now. Any thread may. */
void jit_look_at_map(const struct jit_process *process);
/* True if either file has named any code. */
bool jit_names_exist(const struct jit_names *names);
/* True for a path that ends in "/jit-NUMBER.dump". */
bool jit_is_dump_path(const char *path);
