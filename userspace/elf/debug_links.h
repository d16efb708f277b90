/* The sections by which an ELF file names another, and what identifies that other. */
#pragma once

#include "elf/elf_file.h"

#include <limits.h>
#include <stdatomic.h>

struct debug_link {
	char path[PATH_MAX]; /* "" if there is none */
	struct build_id id;
	bool has_checksum;
	uint32_t checksum;
};

/* From the build ID and .gnu_debuglink. The path is a bare name. */
void debug_link_to_debug_file(struct elf_file *program, struct debug_link *link);
/* From .gnu_debugaltlink or .debug_sup. */
void debug_link_to_shared_file(struct elf_file *debug, struct debug_link *link);
/* A checksum takes reading the whole file, which ends early if `hurry`, which may be NULL, becomes true. */
bool debug_link_matches(const struct debug_link *link, struct elf_file *candidate, const atomic_bool *hurry);
