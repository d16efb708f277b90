#include "elf/bytes.h"

#include "base/budget.h"
#include "elf/section.h"

#include <sys/param.h>

/* A sparse or compressed file can claim any size for nothing. This is far above what the largest programs have. */
#define READ_MAX (512U << 20)
/* The memory that a large piece takes, with the table that is built from it. */
#define MADE_FROM_EACH_BYTE 3
#define WINDOW_SIZE (32U << 10)
#define SEARCH_WINDOW (256U << 10)

void elf_bytes_deinit(struct elf_bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct elf_bytes){ 0 };
}

struct elf_bytes elf_bytes_at_offset(struct elf_file *elf, uint64_t offset, uint64_t size)
{
	uint64_t file_size = (uint64_t)elf->status.st_size;
	struct elf_bytes bytes = { 0 };

	if (offset >= file_size || !size)
		return bytes;
	size = MIN(MIN(size, READ_MAX), file_size - offset);
	if (size > SEARCH_WINDOW * 4ULL && !budget_allows(MADE_FROM_EACH_BYTE * size))
		return bytes;
	bytes.size = size;
	bytes.data = mem_resize(NULL, bytes.size, 1);
	if (!elf_file_read(elf, offset, bytes.data, bytes.size))
		elf_bytes_deinit(&bytes);
	return bytes;
}

struct elf_bytes elf_bytes_at(struct elf_file *elf, uint64_t address, uint64_t size)
{
	const struct elf_load *load = elf_file_load_at(elf, address);

	if (!load)
		return (struct elf_bytes){ 0 };
	uint64_t into = address - load->address;
	struct elf_bytes bytes = elf_bytes_at_offset(elf, load->offset + into, MIN(size, load->size - into));

	bytes.address = address;
	return bytes;
}

struct elf_bytes elf_bytes_of_section(struct elf_file *elf, const struct elf_section *header)
{
	AUTO_SECTION struct section section;
	struct elf_bytes bytes = { 0 };

	section_init(&section, elf, header);
	if (!section.size || section.size > READ_MAX)
		return bytes;
	if (section.inflater) {
		struct cursor all = section_read(&section, 0, section.size);

		if (!all.failed)
			bytes = (struct elf_bytes){ mem_copy(all.data, all.size), all.size };
	} else {
		bytes = elf_bytes_at_offset(elf, section.offset, section.size);
	}
	bytes.address = header->header.sh_addr;
	return bytes;
}

bool elf_bytes_copy(struct elf_file *elf, uint64_t address, void *buffer, size_t size)
{
	const struct elf_load *load = elf_file_load_at(elf, address);

	return load && size <= load->size - (address - load->address) &&
	       elf_file_read(elf, address - load->address + load->offset, buffer, size);
}

uint64_t elf_bytes_search(struct elf_file *elf, const struct elf_load *load, uint64_t from, const void *pattern,
			  size_t size)
{
	uint64_t end = MIN(load->size, READ_MAX);

	for (uint64_t at = from - load->address; at < end; at += SEARCH_WINDOW) {
		AUTO_BYTES struct elf_bytes window =
			elf_bytes_at_offset(elf, load->offset + at, MIN(SEARCH_WINDOW + size - 1, end - at));
		const uint8_t *found = window.size ? memmem(window.data, window.size, pattern, size) : NULL;

		if (found)
			return load->address + at + (uint64_t)(found - window.data);
	}
	return 0;
}

struct cursor elf_window_read(struct elf_window *window, struct elf_file *elf, uint64_t offset, uint64_t size)
{
	if (offset < window->offset || offset + size > window->offset + window->bytes.size) {
		elf_bytes_deinit(&window->bytes);
		*window = (struct elf_window){ elf_bytes_at_offset(elf, offset, MAX(size, WINDOW_SIZE)), offset };
	}
	struct cursor all = elf_bytes_cursor(&window->bytes);

	cursor_seek(&all, offset - window->offset);
	return cursor_split(&all, size);
}
