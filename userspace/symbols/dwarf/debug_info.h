/* Functions, inlining, files and lines from DWARF 2 to 5. The rest of this folder serves only this header.
 *
 * It reads just the units that addresses fall in. libdw cannot do that: it either maps the file, which raises SIGBUS if
 * the file shrinks, or copies every section whole, and it opens the paths that a file names. */
#pragma once

#include "elf/elf_file.h"

struct debug_info;

/* Any string may be NULL, and any line 0. */
struct source_frame {
	const char *name, *linkage_name;
	const char *declared_file, *file;
	uint32_t declared_line, line;
};
struct source_frame_vec VEC(struct source_frame);

/* `shared` is the file that dwz moved common parts to, or NULL. Both must outlive it. */
NEVER_NULL struct debug_info *debug_info_create(struct elf_file *elf, struct elf_file *shared);
void debug_info_destroy(struct debug_info *info);

/* Replaces `frames` with the function at `address` and those inlined there, outermost first; with none if it is not
 * described, or the file is damaged. `file` and `line` are set only `with_lines`. The strings are valid until the next
 * call. */
void debug_info_find(struct debug_info *info, uint64_t address, bool with_lines, struct source_frame_vec *frames);
/* These take NULL too. */
size_t debug_info_memory(const struct debug_info *info);
/* Gives up the bytes that are cheap to read again. */
void debug_info_shed(struct debug_info *info);
