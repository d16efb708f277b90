#include "elf/elf_file.h"

#include "base/safe_open.h"
#include "elf/headers.h"

#include <errno.h>
#include <stdio.h>

bool elf_file_fault(struct elf_file *elf, const char *damage)
{
	if (!elf->damage && !elf->missed)
		elf->damage = damage;
	return false;
}

static bool is_unchanged(const struct elf_file *elf)
{
	struct stat now;

	return wary_stat(elf->fd, &now) == 0 && now.st_size == elf->status.st_size &&
	       now.st_mtim.tv_sec == elf->status.st_mtim.tv_sec && now.st_mtim.tv_nsec == elf->status.st_mtim.tv_nsec;
}

bool elf_file_verify(struct elf_file *elf)
{
	errno = 0;
	return is_unchanged(elf) ||
	       elf_file_fault(elf, errno == ETIMEDOUT ? WARY_NO_ANSWER : "it changed while it was being read");
}

int elf_file_descriptor(struct elf_file *elf)
{
	if (elf->fd >= 0)
		return elf->fd;
	elf->fd = elf->origin.open ? elf->origin.open(elf->origin.context, NULL) : pin_open(&elf->pin);
	if (elf->fd < 0 && (errno == EMFILE || errno == ENFILE))
		elf->missed = true;
	else if (elf->fd < 0)
		elf_file_fault(elf,
			       errno == ETIMEDOUT ? WARY_NO_ANSWER : "it has changed or gone since it was first read");
	else if (elf->origin.open)
		/* The origin vouches for the content, and may have turned to a copy of it. */
		wary_stat(elf->fd, &elf->status);
	return elf->fd;
}

int elf_file_open_beside(const struct elf_file *elf, const char *path)
{
	return elf->origin.open ? elf->origin.open(elf->origin.context, path) : safe_open(-1, path);
}

void elf_file_rest(struct elf_file *elf)
{
	if (elf && elf->fd >= 0 && !elf->is_borrowed) {
		wary_close(elf->fd);
		elf->fd = -1;
	}
}

bool elf_file_read(struct elf_file *elf, uint64_t offset, void *buffer, size_t size)
{
	uint64_t file_size = (uint64_t)elf->status.st_size;

	if (offset > file_size || size > file_size - offset)
		return elf_file_fault(elf, "it is truncated");
	if (elf_file_descriptor(elf) < 0)
		return false;
	bool is_whole = wary_read(elf->fd, buffer, size, offset) == (ssize_t)size;
	return elf_file_verify(elf) && (is_whole || elf_file_fault(elf, "reading it failed"));
}

struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size)
{
	struct build_id id = { "" };

	for (size_t i = 0; bytes && size >= 2 && size <= BUILD_ID_MAX && i < size; i++)
		snprintf(id.hex + 2 * i, 3, "%02x", bytes[i]);
	return id;
}

static struct elf_file *create(int fd, const char *path)
{
	struct elf_file *elf = mem_alloc(sizeof(*elf));

	elf->fd = fd;
	elf->path = mem_string(path);
	elf->pin = PIN_NONE;
	wary_stat(fd, &elf->status);
	return elf;
}

static struct elf_file *read_headers(struct elf_file *elf)
{
	if (headers_read_segments(elf)) {
		headers_read_sections(elf);
		headers_read_build_id(elf);
		if (is_unchanged(elf))
			return elf;
	}
	elf_file_destroy(elf);
	errno = ENOEXEC;
	return NULL;
}

struct elf_file *elf_file_open(struct elf_origin origin, const char *path)
{
	int fd = origin.open(origin.context, NULL);

	if (fd < 0)
		return NULL;
	struct elf_file *elf = create(fd, path);
	elf->origin = origin;
	return read_headers(elf);
}

struct elf_file *elf_file_adopt(int fd, const char *path)
{
	struct elf_file *elf = fd < 0 ? NULL : read_headers(create(fd, path));

	if (elf)
		elf->pin = pin_create(fd);
	return elf;
}

struct elf_file *elf_file_borrow(int fd)
{
	if (fd < 0)
		return NULL;
	struct elf_file *elf = create(fd, "");
	elf->is_borrowed = true;
	return read_headers(elf);
}

struct build_id elf_file_identify(int fd)
{
	AUTO(elf_file) elf = create(fd, "");

	elf->is_borrowed = true;
	if (headers_read_segments(elf))
		headers_read_build_id(elf);
	return elf->build_id;
}

size_t elf_image_size(const void *image)
{
	const Elf64_Ehdr *header = image;

	return header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
}

size_t elf_file_memory(const struct elf_file *elf)
{
	return elf ? sizeof(*elf) + sizeof(struct elf_section) * elf->sections.capacity + elf->names_size : 0;
}

void elf_file_destroy(struct elf_file *elf)
{
	if (!elf)
		return;
	elf_file_rest(elf);
	vec_free(&elf->segments);
	vec_free(&elf->sections);
	vec_free(&elf->loads);
	pin_release(&elf->pin);
	free(elf->names);
	free(elf->path);
	free(elf);
}

const struct elf_section *elf_file_section(const struct elf_file *elf, const char *name)
{
	vec_each (section, &elf->sections)
		if (section->header.sh_type != SHT_NOBITS && section->header.sh_size && !strcmp(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_file_debug_section(const struct elf_file *elf, const char *name)
{
	AUTO_FREE char *plain = mem_printf(".debug_%s", name);
	AUTO_FREE char *compressed = mem_printf(".zdebug_%s", name);
	const struct elf_section *section = elf_file_section(elf, plain);

	return section ? section : elf_file_section(elf, compressed);
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *elf, uint32_t type)
{
	vec_each (section, &elf->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *elf, uint32_t type)
{
	vec_each (segment, &elf->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

const struct elf_load *elf_file_load_at(const struct elf_file *elf, uint64_t address)
{
	vec_each (load, &elf->loads)
		if (address - load->address < load->size)
			return load;
	return NULL;
}

bool elf_file_code_offset(const struct elf_file *elf, uint64_t address, uint64_t size, uint32_t *offset)
{
	const struct elf_load *load = elf_file_load_at(elf, address);

	if (!load || !load->executable || size > load->size - (address - load->address))
		return false;
	uint64_t start = address - load->address + load->offset;

	*offset = (uint32_t)start;
	return start + size <= UINT32_MAX;
}

bool elf_file_address(const struct elf_file *elf, uint64_t offset, uint64_t *address)
{
	vec_each (segment, &elf->segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_offset(const struct elf_file *elf, uint64_t address, uint64_t *offset)
{
	vec_each (segment, &elf->segments) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}
