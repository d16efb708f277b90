/* The bytes of one ELF section, read and decompressed only as far as they are asked for.
 *
 * A zeroed section is empty. Cursors and strings stay valid until section_shed() or section_deinit(). Faults are
 * recorded in the ELF file, which must outlive the section. */
#pragma once

#include "base/cursor.h"
#include "elf/elf_file.h"

/* Longer names and paths are taken for damage. */
#define SECTION_STRING_MAX (1 << 16)

struct section {
	struct elf_file *elf;
	uint64_t offset, size; /* where it is in the file; its size once decompressed */
	uint8_t *bytes; /* room for all of it, of which only the loaded pages take memory */
	bool *has_chunk;
	struct inflater *inflater; /* if it is compressed, in which case the first `loaded` bytes are there */
	size_t loaded;
};

/* `header` may be NULL, which gives an empty section, as damage does. */
void section_init(struct section *section, struct elf_file *elf, const struct elf_section *header);
void section_deinit(struct section *section);
#define AUTO_SECTION CLEANUP(section_deinit)

/* A cursor over `size` bytes at `offset`, or as many as there are. It has failed if they cannot be read. */
struct cursor section_read(struct section *section, uint64_t offset, uint64_t size);
/* The same for bytes that are wanted only once. It may put them in `buffer`, which has room for `size`. */
struct cursor section_peek(struct section *section, uint64_t offset, uint64_t size, uint8_t *buffer);
/* NULL if there is no string at `offset`. */
const char *section_string(struct section *section, uint64_t offset);
/* Gives up the memory that is cheap to fill again, which that of a compressed section is not. */
void section_shed(struct section *section);
