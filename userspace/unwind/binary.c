#include "unwind/binary.h"

#include "base/memory.h"

#include <errno.h>
#include <gelf.h>
#include <sys/param.h>
#include <sys/stat.h>

/* A sparse or compressed file can claim any size for nothing. These are far above what the largest programs have. */
#define MAX_READ (512U << 20)
#define MAX_SEGMENTS 64
#define SEARCH_WINDOW (256U << 10)

static void add_segment(struct binary *binary, const GElf_Phdr *header)
{
	if (header->p_offset >= binary->file_size || binary->segments.len == MAX_SEGMENTS)
		return;
	struct binary_segment segment = {
		.address = header->p_vaddr,
		.offset = header->p_offset,
		.size = MIN(header->p_filesz, binary->file_size - header->p_offset),
		.executable = header->p_flags & PF_X,
		.writable = header->p_flags & PF_W,
	};

	if (segment.address + segment.size > segment.address)
		vec_push(&binary->segments, segment);
}

struct error *binary_init(struct binary *binary, int fd)
{
	struct stat status;
	Elf64_Ehdr header;

	*binary = (struct binary){ .fd = fd };
	if (fstat(fd, &status) < 0)
		return error_errno(errno, "cannot read the file");
	binary->file_size = (uint64_t)status.st_size;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_machine != EM_X86_64)
		return error_new("it is not an ELF file for x86-64");
	binary->entry = header.e_entry;

	/* The loader ignores sections, so a program runs whatever is wrong with them, and libelf may refuse it. */
	AUTO_BYTES struct binary_bytes bytes =
		binary_read_offset(binary, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
	const Elf64_Phdr *headers = (const void *)bytes.data;

	for (size_t i = 0; i < bytes.size / sizeof(*headers); i++) {
		if (headers[i].p_type == PT_LOAD)
			add_segment(binary, &headers[i]);
		else if (headers[i].p_type == PT_GNU_EH_FRAME)
			binary->eh_frame_header = headers[i].p_vaddr;
	}

	/* A count of zero stands for one of up to 2^32, held elsewhere, which only object files need. */
	if (header.e_shnum && elf_version(EV_CURRENT) != EV_NONE)
		binary->elf = elf_begin(fd, ELF_C_READ, NULL);
	binary->has_sections = binary_find_section(binary, ".text");
	return NULL;
}

void binary_deinit(struct binary *binary)
{
	elf_end(binary->elf);
	vec_free(&binary->segments);
	binary->elf = NULL;
}

void binary_bytes_deinit(struct binary_bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct binary_bytes){ 0 };
}

const struct binary_segment *binary_segment_at(const struct binary *binary, uint64_t address)
{
	vec_each (segment, &binary->segments)
		if (address - segment->address < segment->size)
			return segment;
	return NULL;
}

bool binary_code_offset(const struct binary *binary, uint64_t address, uint64_t size, uint32_t *offset)
{
	const struct binary_segment *segment = binary_segment_at(binary, address);

	if (!segment || !segment->executable || size > segment->size - (address - segment->address))
		return false;
	uint64_t start = address - segment->address + segment->offset;

	*offset = (uint32_t)start;
	return start + size <= UINT32_MAX;
}

Elf_Scn *binary_find_section(const struct binary *binary, const char *name)
{
	size_t names;
	GElf_Shdr header;

	if (!binary->elf || elf_getshdrstrndx(binary->elf, &names) < 0 ||
	    !gelf_getshdr(elf_getscn(binary->elf, names), &header) || header.sh_size > (1U << 20) ||
	    header.sh_flags & SHF_COMPRESSED)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS || !header.sh_size)
			continue;
		const char *found = elf_strptr(binary->elf, names, header.sh_name);

		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

struct binary_bytes binary_read_offset(const struct binary *binary, uint64_t offset, uint64_t size)
{
	struct binary_bytes bytes = { 0 };

	if (offset >= binary->file_size || !size)
		return bytes;
	size = MIN(MIN(size, MAX_READ), binary->file_size - offset);
	bytes.data = mem_resize(NULL, size, 1);
	while (bytes.size < size) {
		ssize_t got =
			pread(binary->fd, bytes.data + bytes.size, size - bytes.size, (off_t)(offset + bytes.size));

		if (got > 0)
			bytes.size += (size_t)got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	return bytes;
}

struct binary_bytes binary_read(const struct binary *binary, uint64_t address, uint64_t size)
{
	const struct binary_segment *segment = binary_segment_at(binary, address);

	if (!segment)
		return (struct binary_bytes){ 0 };
	uint64_t into = address - segment->address;
	struct binary_bytes bytes = binary_read_offset(binary, segment->offset + into, MIN(size, segment->size - into));

	bytes.address = address;
	return bytes;
}

static struct binary_bytes read_compressed(Elf_Scn *section)
{
	GElf_Chdr header;

	if (!gelf_getchdr(section, &header) || header.ch_size > MAX_READ || elf_compress(section, 0, 0) < 0)
		return (struct binary_bytes){ 0 };
	const Elf_Data *data = elf_getdata(section, NULL);

	if (!data || !data->d_buf)
		return (struct binary_bytes){ 0 };
	return (struct binary_bytes){ .data = mem_copy(data->d_buf, data->d_size), .size = data->d_size };
}

struct binary_bytes binary_read_section(const struct binary *binary, Elf_Scn *section)
{
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header) || header.sh_size > MAX_READ)
		return (struct binary_bytes){ 0 };
	if (header.sh_flags & SHF_COMPRESSED)
		return read_compressed(section);
	struct binary_bytes bytes = binary_read_offset(binary, header.sh_offset, header.sh_size);

	bytes.address = header.sh_addr;
	return bytes;
}

uint64_t binary_search(const struct binary *binary, const struct binary_segment *segment, uint64_t from,
		       const void *pattern, size_t size)
{
	uint64_t end = MIN(segment->size, MAX_READ);

	for (uint64_t at = from - segment->address; at < end; at += SEARCH_WINDOW) {
		AUTO_BYTES struct binary_bytes window =
			binary_read_offset(binary, segment->offset + at, MIN(SEARCH_WINDOW + size - 1, end - at));
		const uint8_t *found = window.size ? memmem(window.data, window.size, pattern, size) : NULL;

		if (found)
			return segment->address + at + (uint64_t)(found - window.data);
	}
	return 0;
}
