#include "elf/elf_file.h"

#include "base/cursor.h"

#include <errno.h>
#include <stdio.h>

#define NOTES_MAX 4096
#define SECTION_NAMES_MAX (1 << 20)
#define SEGMENTS_MAX 1024

bool elf_file_fault(struct elf_file *elf, const char *damage)
{
	if (!elf->damage && !elf->missed)
		elf->damage = damage;
	return false;
}

static bool is_unchanged(const struct elf_file *elf)
{
	struct stat now;

	return fstat(elf->fd, &now) == 0 && now.st_size == elf->status.st_size &&
	       now.st_mtim.tv_sec == elf->status.st_mtim.tv_sec && now.st_mtim.tv_nsec == elf->status.st_mtim.tv_nsec;
}

bool elf_file_verify(struct elf_file *elf)
{
	return is_unchanged(elf) || elf_file_fault(elf, "it changed while it was being read");
}

int elf_file_descriptor(struct elf_file *elf)
{
	if (elf->fd >= 0)
		return elf->fd;
	elf->fd = file_open(elf->file);
	if (elf->fd < 0 && (errno == EMFILE || errno == ENFILE))
		elf->missed = true;
	else if (elf->fd < 0)
		elf_file_fault(elf, "it has changed or gone since it was first read");
	else
		/* file_open() vouches for the content, and may have turned to a copy of it. */
		fstat(elf->fd, &elf->status);
	return elf->fd;
}

void elf_file_rest(struct elf_file *elf)
{
	if (elf && elf->fd >= 0) {
		close(elf->fd);
		elf->fd = -1;
	}
}

bool elf_file_read(struct elf_file *elf, uint64_t offset, void *buffer, size_t size)
{
	uint64_t file_size = (uint64_t)elf->status.st_size;
	size_t done = 0;

	if (offset > file_size || size > file_size - offset)
		return elf_file_fault(elf, "it is truncated");
	if (elf_file_descriptor(elf) < 0)
		return false;
	while (done < size) {
		ssize_t got = pread(elf->fd, (char *)buffer + done, size - done, (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	return elf_file_verify(elf) && (done == size || elf_file_fault(elf, "reading it failed"));
}

struct build_id build_id_from_bytes(const uint8_t *bytes, size_t size)
{
	struct build_id id = { "" };

	for (size_t i = 0; bytes && size >= 2 && size <= BUILD_ID_MAX && i < size; i++)
		snprintf(id.hex + 2 * i, 3, "%02x", bytes[i]);
	return id;
}

static void read_notes(struct elf_file *elf, uint64_t offset, uint64_t size, uint64_t alignment)
{
	uint8_t bytes[NOTES_MAX];
	struct cursor notes = cursor_over(bytes, size < sizeof(bytes) ? size : sizeof(bytes));
	size_t mask = alignment == 8 ? 7 : 3;

	if (elf->build_id.hex[0] || !elf_file_read(elf, offset, bytes, notes.size))
		return;
	while (cursor_left(&notes)) {
		uint32_t name_size = cursor_u32(&notes);
		uint32_t body_size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const char *name = cursor_take(&notes, name_size);

		cursor_seek(&notes, (notes.at + mask) & ~mask);
		const uint8_t *body = cursor_take(&notes, body_size);
		if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
			elf->build_id = build_id_from_bytes(body, body_size);
		cursor_seek(&notes, (notes.at + mask) & ~mask);
	}
}

/* A debug file keeps the segment table of its program, whose offsets mean nothing in it. So sections come first. */
static void read_build_id(struct elf_file *elf)
{
	vec_each (section, &elf->sections)
		if (section->header.sh_type == SHT_NOTE)
			read_notes(elf, section->header.sh_offset, section->header.sh_size,
				   section->header.sh_addralign);
	vec_each (segment, &elf->segments)
		if (segment->p_type == PT_NOTE && !elf->sections.len)
			read_notes(elf, segment->p_offset, segment->p_filesz, segment->p_align);
}

static void read_segments(struct elf_file *elf, Elf *handle)
{
	for (int i = 0; i < elf->header.e_phnum; i++) {
		GElf_Phdr segment;

		if (i == SEGMENTS_MAX || !gelf_getphdr(handle, i, &segment)) {
			elf_file_fault(elf, "its table of segments is damaged");
			return;
		}
		vec_push(&elf->segments, segment);
	}
}

static void read_sections(struct elf_file *elf, Elf *handle)
{
	GElf_Shdr names;

	if (!elf->header.e_shnum)
		return;
	if (!gelf_getshdr(elf_getscn(handle, elf->header.e_shstrndx), &names) || names.sh_size > SECTION_NAMES_MAX) {
		elf_file_fault(elf, "it is truncated, or its table of sections is damaged");
		return;
	}
	AUTO_FREE char *text = mem_alloc(names.sh_size + 1);
	if (!elf_file_read(elf, names.sh_offset, text, names.sh_size))
		return;
	for (size_t i = 0; i < elf->header.e_shnum; i++) {
		struct elf_section section = { "" };

		if (!gelf_getshdr(elf_getscn(handle, i), &section.header) || section.header.sh_name > names.sh_size) {
			elf_file_fault(elf, "its table of sections is damaged");
			elf->sections.len = 0;
			return;
		}
		const char *name = text + section.header.sh_name;
		section.name = interner_string(&elf->names, interner_add(&elf->names, name, strnlen(name, 64)));
		vec_push(&elf->sections, section);
	}
}

/* With e_shnum 0, libelf takes the count from section 0 and fills an array of that length, however absurd. Only object
 * files have so many sections. */
static bool has_extended_count(struct elf_file *elf)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header = { 0 };

	if (!elf_file_read(elf, 0, &header, sizeof(header)))
		return true;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return header.narrow.e_shoff && !header.narrow.e_shnum;
	return header.wide.e_shoff && !header.wide.e_shnum;
}

static bool read_headers(struct elf_file *elf)
{
	if (fstat(elf->fd, &elf->status) != 0 || has_extended_count(elf))
		return false;
	elf_version(EV_CURRENT);
	Elf *handle = elf_begin(elf->fd, ELF_C_READ, NULL);
	bool valid = gelf_getehdr(handle, &elf->header) && elf->header.e_ident[EI_DATA] == ELFDATA2LSB;

	if (valid) {
		read_segments(elf, handle);
		read_sections(elf, handle);
		read_build_id(elf);
	}
	elf_end(handle);
	return valid && is_unchanged(elf);
}

struct elf_file *elf_file_open(struct file *file)
{
	int fd = file_open(file);

	if (fd < 0)
		return NULL;
	struct elf_file *elf = mem_alloc(sizeof(*elf));
	elf->file = file;
	elf->fd = fd;
	if (read_headers(elf))
		return elf;
	elf_file_destroy(elf);
	errno = ENOEXEC;
	return NULL;
}

struct elf_file *elf_file_adopt(int fd, const char *path)
{
	if (fd < 0)
		return NULL;
	struct file *file = file_create(fd, path, NULL, false);
	close(fd);
	struct elf_file *elf = elf_file_open(file);
	int cause = errno;
	if (elf)
		elf->owns_file = true;
	else
		file_release(file);
	errno = cause;
	return elf;
}

void elf_file_destroy(struct elf_file *elf)
{
	if (!elf)
		return;
	elf_file_rest(elf);
	vec_free(&elf->segments);
	vec_free(&elf->sections);
	interner_deinit(&elf->names);
	if (elf->owns_file)
		file_release(elf->file);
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
