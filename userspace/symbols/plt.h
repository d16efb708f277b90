/* What the stubs of a procedure linkage table lead to. It decodes each stub, so it holds for any linker's layout. */
#pragma once

#include "elf/elf_file.h"

struct plt;

struct plt_target {
	const char *name; /* raw, valid until the next call; or NULL */
	uint64_t resolver; /* instead of a name, for an indirect function of this file; or 0 */
};

/* It reads nothing yet. `elf` must outlive it. */
NEVER_NULL struct plt *plt_create(struct elf_file *elf);
void plt_destroy(struct plt *plt);
/* False if `address` is not in a stub that it knows. */
bool plt_find(struct plt *plt, uint64_t address, struct plt_target *target);
size_t plt_memory(const struct plt *plt);
