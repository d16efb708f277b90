/* The layout of an untrusted x86-64 ELF file, and bounded reads from it. It borrows the descriptor, and uses pread
 * alone, since a mapped file that is truncated would raise SIGBUS. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

#include <libelf.h>

/* The part of a loaded segment that is in the file. */
struct image_segment {
	uint64_t address, offset, size;
	bool executable, writable;
};

struct image_segments VEC(struct image_segment);

struct image {
	int fd;
	uint64_t file_size;
	Elf *elf;
	uint64_t entry;
	uint64_t eh_frame_header; /* an address, or 0 */
	bool has_sections;
	struct image_segments segments;
};

/* Bytes read from the file, which their holder frees. Empty if they could not be read. */
struct image_bytes {
	uint8_t *data;
	size_t size;
	uint64_t address;
};

#define AUTO_IMAGE __attribute__((cleanup(image_deinit)))
#define AUTO_BYTES __attribute__((cleanup(image_bytes_deinit)))

/* `image` may be given to image_deinit() even after an error. */
MUST_USE struct error *image_init(struct image *image, int fd);
void image_deinit(struct image *image);
void image_bytes_deinit(struct image_bytes *bytes);

const struct image_segment *image_segment_at(const struct image *image, uint64_t address);
/* The file offset of `size` bytes of code. False unless they lie in one executable segment, below 4 GB. */
bool image_code_offset(const struct image *image, uint64_t address, uint64_t size, uint32_t *offset);

/* The first section of that name that has content, or NULL. */
Elf_Scn *image_find_section(const struct image *image, const char *name);
/* Decompresses it if need be. */
struct image_bytes image_read_section(const struct image *image, Elf_Scn *section);
/* At most `size` bytes, and none past the end of the segment. */
struct image_bytes image_read(const struct image *image, uint64_t address, uint64_t size);
struct image_bytes image_read_offset(const struct image *image, uint64_t offset, uint64_t size);

/* The lowest address from `from` on, in a segment, at which `pattern` stands; or 0. */
uint64_t image_search(const struct image *image, const struct image_segment *segment, uint64_t from,
		      const void *pattern, size_t size);

static inline struct cursor image_cursor(const struct image_bytes *bytes)
{
	return cursor_over(bytes->data, bytes->size);
}
