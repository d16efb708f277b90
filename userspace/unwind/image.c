#include "unwind/image.h"

#include "base/memory.h"

#include <errno.h>
#include <gelf.h>
#include <sys/param.h>
#include <sys/stat.h>

/* A sparse or compressed file can claim any size for nothing. These are far above what the largest programs have. */
#define MAX_READ (512U << 20)
#define MAX_SEGMENTS 64
#define SEARCH_WINDOW (256U << 10)

static void add_segment(struct image *image, const GElf_Phdr *header)
{
	if (header->p_offset >= image->file_size || image->segments.len == MAX_SEGMENTS)
		return;
	struct image_segment segment = {
		.address = header->p_vaddr,
		.offset = header->p_offset,
		.size = MIN(header->p_filesz, image->file_size - header->p_offset),
		.executable = header->p_flags & PF_X,
		.writable = header->p_flags & PF_W,
	};

	if (segment.address + segment.size > segment.address)
		vec_push(&image->segments, segment);
}

struct error *image_init(struct image *image, int fd)
{
	struct stat status;
	Elf64_Ehdr header;

	*image = (struct image){ .fd = fd };
	if (fstat(fd, &status) < 0)
		return error_errno(errno, "cannot read the file");
	image->file_size = (uint64_t)status.st_size;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_machine != EM_X86_64)
		return error_new("it is not an ELF file for x86-64");
	image->entry = header.e_entry;

	/* The loader ignores sections, so a program runs whatever is wrong with them, and libelf may refuse it. */
	AUTO_BYTES struct image_bytes bytes =
		image_read_offset(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
	const Elf64_Phdr *headers = (const void *)bytes.data;

	for (size_t i = 0; i < bytes.size / sizeof(*headers); i++) {
		if (headers[i].p_type == PT_LOAD)
			add_segment(image, &headers[i]);
		else if (headers[i].p_type == PT_GNU_EH_FRAME)
			image->eh_frame_header = headers[i].p_vaddr;
	}

	/* A count of zero stands for one of up to 2^32, held elsewhere, which only object files need. */
	if (header.e_shnum && elf_version(EV_CURRENT) != EV_NONE)
		image->elf = elf_begin(fd, ELF_C_READ, NULL);
	image->has_sections = image_find_section(image, ".text");
	return NULL;
}

void image_deinit(struct image *image)
{
	elf_end(image->elf);
	vec_free(&image->segments);
	image->elf = NULL;
}

void image_bytes_deinit(struct image_bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct image_bytes){ 0 };
}

const struct image_segment *image_segment_at(const struct image *image, uint64_t address)
{
	vec_each (segment, &image->segments)
		if (address - segment->address < segment->size)
			return segment;
	return NULL;
}

bool image_code_offset(const struct image *image, uint64_t address, uint64_t size, uint32_t *offset)
{
	const struct image_segment *segment = image_segment_at(image, address);

	if (!segment || !segment->executable || size > segment->size - (address - segment->address))
		return false;
	uint64_t start = address - segment->address + segment->offset;

	*offset = (uint32_t)start;
	return start + size <= UINT32_MAX;
}

Elf_Scn *image_find_section(const struct image *image, const char *name)
{
	size_t names;
	GElf_Shdr header;

	if (!image->elf || elf_getshdrstrndx(image->elf, &names) < 0 ||
	    !gelf_getshdr(elf_getscn(image->elf, names), &header) || header.sh_size > (1U << 20) ||
	    header.sh_flags & SHF_COMPRESSED)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS || !header.sh_size)
			continue;
		const char *found = elf_strptr(image->elf, names, header.sh_name);

		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

struct image_bytes image_read_offset(const struct image *image, uint64_t offset, uint64_t size)
{
	struct image_bytes bytes = { 0 };

	if (offset >= image->file_size || !size)
		return bytes;
	size = MIN(MIN(size, MAX_READ), image->file_size - offset);
	bytes.data = mem_resize(NULL, size, 1);
	while (bytes.size < size) {
		ssize_t got =
			pread(image->fd, bytes.data + bytes.size, size - bytes.size, (off_t)(offset + bytes.size));

		if (got > 0)
			bytes.size += (size_t)got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	return bytes;
}

struct image_bytes image_read(const struct image *image, uint64_t address, uint64_t size)
{
	const struct image_segment *segment = image_segment_at(image, address);

	if (!segment)
		return (struct image_bytes){ 0 };
	uint64_t into = address - segment->address;
	struct image_bytes bytes = image_read_offset(image, segment->offset + into, MIN(size, segment->size - into));

	bytes.address = address;
	return bytes;
}

static struct image_bytes read_compressed(Elf_Scn *section)
{
	GElf_Chdr header;

	if (!gelf_getchdr(section, &header) || header.ch_size > MAX_READ || elf_compress(section, 0, 0) < 0)
		return (struct image_bytes){ 0 };
	const Elf_Data *data = elf_getdata(section, NULL);

	if (!data || !data->d_buf)
		return (struct image_bytes){ 0 };
	return (struct image_bytes){ .data = mem_copy(data->d_buf, data->d_size), .size = data->d_size };
}

struct image_bytes image_read_section(const struct image *image, Elf_Scn *section)
{
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header) || header.sh_size > MAX_READ)
		return (struct image_bytes){ 0 };
	if (header.sh_flags & SHF_COMPRESSED)
		return read_compressed(section);
	struct image_bytes bytes = image_read_offset(image, header.sh_offset, header.sh_size);

	bytes.address = header.sh_addr;
	return bytes;
}

uint64_t image_search(const struct image *image, const struct image_segment *segment, uint64_t from,
		      const void *pattern, size_t size)
{
	uint64_t end = MIN(segment->size, MAX_READ);

	for (uint64_t at = from - segment->address; at < end; at += SEARCH_WINDOW) {
		AUTO_BYTES struct image_bytes window =
			image_read_offset(image, segment->offset + at, MIN(SEARCH_WINDOW + size - 1, end - at));
		const uint8_t *found = window.size ? memmem(window.data, window.size, pattern, size) : NULL;

		if (found)
			return segment->address + at + (uint64_t)(found - window.data);
	}
	return 0;
}
