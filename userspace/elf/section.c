#include "elf/section.h"

#include "base/budget.h"
#include "base/text.h"
#include "elf/inflater.h"

#include <endian.h>
#include <sys/mman.h>

#define CHUNK_SIZE ((uint64_t)4 << 10)
#define NO_MEMORY "there is no memory for a section; raise --max-memory"
#define PLAIN_MAX ((uint64_t)16 << 30)
/* Debug information shrinks by a factor of 3 to 10. A bomb does so by a thousand. */
#define INFLATED_MAX ((uint64_t)2 << 30)
#define INFLATED_ALWAYS_ALLOWED ((uint64_t)16 << 20)
#define INFLATED_RATIO_MAX 64
/* ELFCOMPRESS_ZSTD, which <elf.h> has only since glibc 2.37. */
#define COMPRESS_TYPE_ZSTD 2

/* Reads the header of either kind of compressed section: SHF_COMPRESSED, or GNU's older .zdebug_*. */
static bool begin_inflating(struct section *section, const Elf64_Shdr *header)
{
	bool is_wide = elf_file_is_wide(section->elf);
	uint8_t bytes[sizeof(Elf64_Chdr)];
	struct cursor cursor = cursor_over(bytes, header->sh_size < sizeof(bytes) ? header->sh_size : sizeof(bytes));

	if (!elf_file_read(section->elf, header->sh_offset, bytes, cursor.size))
		return false;
	uint32_t type = cursor_u32(&cursor);
	if (header->sh_flags & SHF_COMPRESSED) {
		cursor_take(&cursor, is_wide ? 4 : 0);
		section->size = cursor_uint(&cursor, is_wide ? 8 : 4);
		cursor_take(&cursor, is_wide ? 8 : 4);
	} else {
		type = ELFCOMPRESS_ZLIB;
		section->size = be64toh(cursor_u64(&cursor));
	}
	if (cursor.failed || (type != ELFCOMPRESS_ZLIB && type != COMPRESS_TYPE_ZSTD))
		return elf_file_fault(section->elf, "a section is compressed in an unknown way");
	if (section->size > INFLATED_MAX ||
	    (section->size > INFLATED_ALWAYS_ALLOWED && section->size / INFLATED_RATIO_MAX > header->sh_size))
		return elf_file_fault(section->elf, "a compressed section is too large");
	section->inflater = inflater_create(type == ELFCOMPRESS_ZLIB ? COMPRESSION_ZLIB : COMPRESSION_ZSTD,
					    section->elf, header->sh_offset + cursor.at, header->sh_size - cursor.at);
	return true;
}

void section_init(struct section *section, struct elf_file *elf, const struct elf_section *header)
{
	uint64_t file_size = (uint64_t)elf->status.st_size;
	bool valid = true;

	*section = (struct section){ .elf = elf };
	if (!header || header->header.sh_type == SHT_NOBITS)
		return;
	section->offset = header->header.sh_offset;
	section->size = header->header.sh_size;
	if (section->offset > file_size || section->size > file_size - section->offset)
		valid = elf_file_fault(elf, "it is truncated");
	else if (section->size > PLAIN_MAX)
		valid = elf_file_fault(elf, "a section is too large");
	else if ((header->header.sh_flags & SHF_COMPRESSED) || text_starts_with(header->name, ".zdebug_"))
		valid = begin_inflating(section, &header->header);
	if (!valid)
		section->size = 0;
}

static void release(struct section *section)
{
	if (section->bytes)
		munmap(section->bytes, section->size);
	free(section->has_chunk);
	section->bytes = NULL;
	section->has_chunk = NULL;
	section->loaded = 0;
}

void section_deinit(struct section *section)
{
	release(section);
	inflater_destroy(section->inflater);
	*section = (struct section){ 0 };
}

void section_shed(struct section *section)
{
	if (!section->inflater)
		release(section);
}

static bool reserve(struct section *section)
{
	void *room =
		mmap(NULL, section->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (room == MAP_FAILED)
		return elf_file_fault(section->elf, NO_MEMORY);
	/* One huge page for each chunk that is touched would undo the laziness. */
	madvise(room, section->size, MADV_NOHUGEPAGE);
	section->bytes = room;
	section->has_chunk = mem_array(section->size / CHUNK_SIZE + 1, sizeof(bool));
	return true;
}

static uint64_t chunk_end(const struct section *section, uint64_t chunk)
{
	return (chunk + 1) * CHUNK_SIZE < section->size ? (chunk + 1) * CHUNK_SIZE : section->size;
}

static bool inflate_to(struct section *section, uint64_t end)
{
	if (section->loaded < end) {
		size_t wanted = chunk_end(section, (end - 1) / CHUNK_SIZE) - section->loaded;

		if (!budget_allows(wanted))
			return elf_file_fault(section->elf, NO_MEMORY);
		section->loaded += inflater_read(section->inflater, section->bytes + section->loaded, wanted);
	}
	return section->loaded >= end || elf_file_fault(section->elf, "a compressed section is damaged");
}

static bool read_chunks(struct section *section, uint64_t first, uint64_t last)
{
	for (uint64_t chunk = first; chunk <= last; chunk++) {
		if (section->has_chunk[chunk])
			continue;
		uint64_t from = chunk;
		while (chunk < last && !section->has_chunk[chunk + 1])
			chunk++;
		uint64_t start = from * CHUNK_SIZE;
		uint64_t size = chunk_end(section, chunk) - start;
		if (!budget_allows(size))
			return elf_file_fault(section->elf, NO_MEMORY);
		if (!elf_file_read(section->elf, section->offset + start, section->bytes + start, size))
			return false;
		memset(section->has_chunk + from, true, chunk - from + 1);
		section->loaded += size;
	}
	return true;
}

struct cursor section_read(struct section *section, uint64_t offset, uint64_t size)
{
	const struct cursor failure = { .failed = true };

	if (offset >= section->size || !size || (!section->bytes && !reserve(section)))
		return failure;
	if (size > section->size - offset)
		size = section->size - offset;
	if (section->inflater ? !inflate_to(section, offset + size)
			      : !read_chunks(section, offset / CHUNK_SIZE, (offset + size - 1) / CHUNK_SIZE))
		return failure;
	return cursor_over(section->bytes + offset, size);
}

struct cursor section_peek(struct section *section, uint64_t offset, uint64_t size, uint8_t *buffer)
{
	if (section->inflater || offset >= section->size || size > section->size - offset)
		return section_read(section, offset, size);
	if (!elf_file_read(section->elf, section->offset + offset, buffer, size))
		return (struct cursor){ .failed = true };
	return cursor_over(buffer, size);
}

const char *section_string(struct section *section, uint64_t offset)
{
	for (uint64_t size = 256; size <= SECTION_STRING_MAX; size *= 16) {
		struct cursor cursor = section_read(section, offset, size);
		const char *text = cursor_string(&cursor);

		if (!cursor.failed)
			return text;
	}
	return NULL;
}
