/* Finds the separate files that hold a program's symbols and DWARF, and proves that they belong to its build. */
#pragma once

#include "elf/debuginfod.h"

/* Where to look, besides the places that the program names and the system's folder. */
struct debug_places {
	struct VEC(char *) folders; /* with their links resolved: the user named them, so those may be followed */
	struct debug_server *server; /* or NULL */
	const atomic_bool *hurry; /* or NULL. Slow searches end when it becomes true. */
};

/* It warns of a folder or a server that cannot be used. */
NEVER_NULL struct debug_places *debug_places_create(const struct string_vec *folders, bool with_servers,
						    const atomic_bool *hurry);
/* For a second user of the same folders, which cannot wait for a server. */
NEVER_NULL struct debug_places *debug_places_create_quietly(const struct string_vec *folders, const atomic_bool *hurry);
void debug_places_destroy(struct debug_places *places);
DEFINE_AUTO(debug_places)

struct debug_search {
	struct elf_file *found; /* the caller owns it */
	struct error *problem; /* and this: why a file that was there could not be used. NULL if one was found. */
	bool missed; /* there was no descriptor to look with */
};

/* By build ID and by .gnu_debuglink. */
struct debug_search debug_files_find(const struct debug_places *places, struct elf_file *program);
/* The same for a program of which only `path` and `build_id` need be known. Its .gnu_debuglink may be lost, so every
 * file that lies directly in one of the folders is looked at too. */
struct debug_search debug_files_find_by_id(const struct debug_places *places, struct elf_file *program);
/* The file that dwz moved part of the DWARF of `debug` to. Neither a file nor a problem if there is none. */
struct debug_search debug_files_find_shared(const struct debug_places *places, const struct elf_file *program,
					    struct elf_file *debug);

/* A unit of split DWARF: where it was compiled, the name of its .dwo file, and the test of whether a file holds it. */
struct split_request {
	const char *folder, *name;
	bool (*accept)(void *context, struct elf_file *candidate);
	void *context;
};

/* The .dwp or .dwo file with that unit. `debug` is the file that has its skeleton. */
struct debug_search debug_files_find_split(const struct debug_places *places, const struct elf_file *program,
					   const struct elf_file *debug, const struct split_request *request);
/* The folder that perf's cache would have for a build ID, which the caller frees; or NULL if that is none. */
char *debug_files_perf_cache(const char *id);
/* MiniDebugInfo: the compressed ELF file in .gnu_debugdata, or NULL. */
struct elf_file *debug_files_unpack(struct elf_file *program);
