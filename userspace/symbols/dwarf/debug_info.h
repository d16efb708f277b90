/* Functions, inlining, files and lines from DWARF 2 to 5. The rest of this folder serves only this header.
 *
 * It reads just the units that addresses fall in. libdw cannot do that: it either maps the file, which raises SIGBUS if
 * the file shrinks, or copies every section whole, and it opens the paths that a file names. */
#pragma once

#include "elf/debug_files.h"

struct debug_info;

/* Any string may be NULL, and any line 0. */
struct source_frame {
	const char *name, *linkage_name;
	const char *declared_file, *file;
	uint32_t declared_line, line;
};
struct source_frame_vec VEC(struct source_frame);

/* For split DWARF: how to look for a unit's file, and where to tell of one that turns out to be damaged. */
struct split_files {
	void (*find)(void *context, const struct split_request *request); /* the file that is accepted is ours */
	void (*rest)(void *context, struct elf_file *elf); /* after each use */
	void *context;
};

/* `shared` is the file that dwz moved common parts to, or NULL. Both must outlive it. */
NEVER_NULL struct debug_info *debug_info_create(struct elf_file *elf, struct elf_file *shared,
						struct split_files split);
void debug_info_destroy(struct debug_info *info);

struct debug_query {
	uint64_t address;
	bool with_lines; /* `file` and `line` are wanted */
	size_t twin; /* which one, where several functions were folded into one */
};

/* Replaces `frames` with the function at the address and those inlined there, outermost first; with none if it is not
 * described, or the file is damaged. Returns the number of twins. The strings are valid until the next query for a
 * first twin. */
size_t debug_info_find(struct debug_info *info, struct debug_query query, struct source_frame_vec *frames);
/* These take NULL too. */
size_t debug_info_memory(const struct debug_info *info);
/* Gives up the bytes that are cheap to read again. */
void debug_info_shed(struct debug_info *info);
