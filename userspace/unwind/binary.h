/* The layout of an untrusted x86-64 ELF file, and bounded reads from it. It borrows the descriptor, and uses pread
 * alone, since a mapped file that is truncated would raise SIGBUS. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

#include <libelf.h>

/* The part of a loaded segment that is in the file. */
struct binary_segment {
	uint64_t address, offset, size;
	bool executable, writable;
};

struct binary_segments VEC(struct binary_segment);

struct binary {
	int fd;
	uint64_t file_size;
	Elf *elf;
	uint64_t entry;
	uint64_t eh_frame_header; /* an address, or 0 */
	bool has_sections;
	struct binary_segments segments;
};

/* Bytes read from the file, which their holder frees. Empty if they could not be read. */
struct binary_bytes {
	uint8_t *data;
	size_t size;
	uint64_t address;
};

#define AUTO_BINARY __attribute__((cleanup(binary_deinit)))
#define AUTO_BYTES __attribute__((cleanup(binary_bytes_deinit)))

/* `binary` may be given to binary_deinit() even after an error. */
MUST_USE struct error *binary_init(struct binary *binary, int fd);
void binary_deinit(struct binary *binary);
void binary_bytes_deinit(struct binary_bytes *bytes);

const struct binary_segment *binary_segment_at(const struct binary *binary, uint64_t address);
/* The file offset of `size` bytes of code. False unless they lie in one executable segment, below 4 GB. */
bool binary_code_offset(const struct binary *binary, uint64_t address, uint64_t size, uint32_t *offset);

/* The first section of that name that has content, or NULL. */
Elf_Scn *binary_find_section(const struct binary *binary, const char *name);
/* Decompresses it if need be. */
struct binary_bytes binary_read_section(const struct binary *binary, Elf_Scn *section);
/* At most `size` bytes, and none past the end of the segment. */
struct binary_bytes binary_read(const struct binary *binary, uint64_t address, uint64_t size);
struct binary_bytes binary_read_offset(const struct binary *binary, uint64_t offset, uint64_t size);

/* The lowest address from `from` on, in a segment, at which `pattern` stands; or 0. */
uint64_t binary_search(const struct binary *binary, const struct binary_segment *segment, uint64_t from,
		       const void *pattern, size_t size);

static inline struct cursor binary_cursor(const struct binary_bytes *bytes)
{
	return cursor_over(bytes->data, bytes->size);
}
