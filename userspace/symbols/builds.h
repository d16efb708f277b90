/* A module that a profile knows only by its path and build ID: the files for it here, and its addresses in them. */
#pragma once

#include "symbols/sources.h"

/* Sets `*sources` if the program or its debug file is here; without the program, the debug file stands in for it.
 * The error says why there is no debug file, and may come with sources. Both strings are untrusted. */
MUST_USE struct error *build_open(struct symbol_context *context, const char *path, const char *id,
				  struct sources **sources);
/* From an address in a mapping to the one that the symbols of `elf` use. False if that cannot be told. */
bool build_address(const struct elf_file *elf, const struct profile_mapping *mapping, uint64_t mapped,
		   uint64_t *address);
