/* Runs of an ELF file's bytes, by address or by offset. A read that reaches past the end is cut short, and is no fault.
 */
#pragma once

#include "base/cursor.h"
#include "elf/elf_file.h"

/* Its holder frees it. Empty if nothing could be read. */
struct elf_bytes {
	uint8_t *data;
	size_t size;
	uint64_t address;
};

void elf_bytes_deinit(struct elf_bytes *bytes);
#define AUTO_BYTES CLEANUP(elf_bytes_deinit)

/* At most `size` bytes, and none past the end of the segment. */
struct elf_bytes elf_bytes_at(struct elf_file *elf, uint64_t address, uint64_t size);
struct elf_bytes elf_bytes_at_offset(struct elf_file *elf, uint64_t offset, uint64_t size);
/* All of a section, which may be NULL, decompressed. */
struct elf_bytes elf_bytes_of_section(struct elf_file *elf, const struct elf_section *header);
/* False unless all `size` bytes at `address` are in the file. */
MUST_USE bool elf_bytes_copy(struct elf_file *elf, uint64_t address, void *buffer, size_t size);
/* The lowest address from `from` on, in a segment, at which `pattern` stands; or 0. */
uint64_t elf_bytes_search(struct elf_file *elf, const struct elf_load *load, uint64_t from, const void *pattern,
			  size_t size);

/* For many small reads in order of offset. It starts as zeros, and its holder frees `bytes`. */
struct elf_window {
	struct elf_bytes bytes;
	uint64_t offset;
};

/* The cursor is valid until the next read, and has failed unless it has all `size` bytes. */
struct cursor elf_window_read(struct elf_window *window, struct elf_file *elf, uint64_t offset, uint64_t size);

static inline struct cursor elf_bytes_cursor(const struct elf_bytes *bytes)
{
	return cursor_over(bytes->data, bytes->size);
}
