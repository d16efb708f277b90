#include "elf/headers.h"

#include "elf/bytes.h"

#include <sys/param.h>

#define NOTES_MAX 4096
#define SECTION_NAMES_MAX (1 << 20)
#define SEGMENTS_MAX 1024
#define LOADS_MAX 64

/* An address, an offset or a size. */
static uint64_t read_word(const struct elf_file *elf, struct cursor *cursor)
{
	return cursor_uint(cursor, elf_file_is_wide(elf) ? 8 : 4);
}

static bool read_header(struct elf_file *elf)
{
	Elf64_Ehdr *header = &elf->header;
	uint8_t bytes[sizeof(*header)];
	struct cursor cursor = cursor_over(bytes, sizeof(bytes));

	if (!elf_file_read(elf, 0, bytes, sizeof(bytes)) || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
	    (bytes[EI_CLASS] != ELFCLASS32 && bytes[EI_CLASS] != ELFCLASS64) || bytes[EI_DATA] != ELFDATA2LSB)
		return false;
	/* The two widths differ only in the three words in the middle. */
	memcpy(header, bytes, offsetof(Elf64_Ehdr, e_entry));
	cursor_seek(&cursor, offsetof(Elf64_Ehdr, e_entry));
	header->e_entry = read_word(elf, &cursor);
	header->e_phoff = read_word(elf, &cursor);
	header->e_shoff = read_word(elf, &cursor);
	memcpy((char *)header + offsetof(Elf64_Ehdr, e_flags), bytes + cursor.at,
	       sizeof(*header) - offsetof(Elf64_Ehdr, e_flags));
	return true;
}

static Elf64_Phdr read_segment(const struct elf_file *elf, struct cursor *cursor)
{
	Elf64_Phdr segment = { .p_type = cursor_u32(cursor) };

	if (elf_file_is_wide(elf))
		segment.p_flags = cursor_u32(cursor);
	segment.p_offset = read_word(elf, cursor);
	segment.p_vaddr = read_word(elf, cursor);
	segment.p_paddr = read_word(elf, cursor);
	segment.p_filesz = read_word(elf, cursor);
	segment.p_memsz = read_word(elf, cursor);
	if (!elf_file_is_wide(elf))
		segment.p_flags = cursor_u32(cursor);
	segment.p_align = read_word(elf, cursor);
	return segment;
}

static void add_load(struct elf_file *elf, const Elf64_Phdr *segment)
{
	uint64_t file_size = (uint64_t)elf->status.st_size;

	if (segment->p_type != PT_LOAD || segment->p_offset >= file_size || elf->loads.len == LOADS_MAX)
		return;
	struct elf_load load = {
		.address = segment->p_vaddr,
		.offset = segment->p_offset,
		.size = MIN(segment->p_filesz, file_size - segment->p_offset),
		.executable = segment->p_flags & PF_X,
		.writable = segment->p_flags & PF_W,
	};

	if (load.address + load.size > load.address)
		vec_push(&elf->loads, load);
}

bool headers_read_segments(struct elf_file *elf)
{
	if (!read_header(elf))
		return false;
	size_t size = elf_file_is_wide(elf) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	AUTO_BYTES struct elf_bytes bytes =
		elf_bytes_at_offset(elf, elf->header.e_phoff, MIN(elf->header.e_phnum, SEGMENTS_MAX) * size);

	for (struct cursor table = elf_bytes_cursor(&bytes); cursor_left(&table) >= size;) {
		vec_push(&elf->segments, read_segment(elf, &table));
		add_load(elf, &vec_last(&elf->segments));
	}
	if (elf->segments.len != elf->header.e_phnum)
		elf_file_fault(elf, "its table of segments is damaged");
	return true;
}

static Elf64_Shdr read_section(const struct elf_file *elf, struct cursor *cursor)
{
	Elf64_Shdr section = { .sh_name = cursor_u32(cursor) };

	section.sh_type = cursor_u32(cursor);
	section.sh_flags = read_word(elf, cursor);
	section.sh_addr = read_word(elf, cursor);
	section.sh_offset = read_word(elf, cursor);
	section.sh_size = read_word(elf, cursor);
	section.sh_link = cursor_u32(cursor);
	section.sh_info = cursor_u32(cursor);
	section.sh_addralign = read_word(elf, cursor);
	section.sh_entsize = read_word(elf, cursor);
	return section;
}

static bool name_sections(struct elf_file *elf)
{
	size_t index = elf->header.e_shstrndx;

	if (elf->sections.len != elf->header.e_shnum || index >= elf->sections.len ||
	    elf->sections.items[index].header.sh_size > SECTION_NAMES_MAX)
		return elf_file_fault(elf, "it is truncated, or its table of sections is damaged");
	const Elf64_Shdr *names = &elf->sections.items[index].header;

	elf->names = mem_alloc(names->sh_size + 1);
	elf->names_size = names->sh_size;
	if (!elf_file_read(elf, names->sh_offset, elf->names, names->sh_size))
		return false;
	vec_each (section, &elf->sections) {
		if (section->header.sh_name > names->sh_size)
			return elf_file_fault(elf, "its table of sections is damaged");
		section->name = elf->names + section->header.sh_name;
	}
	return true;
}

/* A count of zero may stand for one of up to 2^32, held elsewhere, which only object files need. */
void headers_read_sections(struct elf_file *elf)
{
	size_t size = elf_file_is_wide(elf) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	AUTO_BYTES struct elf_bytes bytes = elf_bytes_at_offset(elf, elf->header.e_shoff, elf->header.e_shnum * size);

	for (struct cursor table = elf_bytes_cursor(&bytes); cursor_left(&table) >= size;)
		vec_push(&elf->sections, { "", read_section(elf, &table) });
	if (elf->header.e_shnum && !name_sections(elf))
		vec_free(&elf->sections);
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
void headers_read_build_id(struct elf_file *elf)
{
	vec_each (section, &elf->sections)
		if (section->header.sh_type == SHT_NOTE)
			read_notes(elf, section->header.sh_offset, section->header.sh_size,
				   section->header.sh_addralign);
	vec_each (segment, &elf->segments)
		if (segment->p_type == PT_NOTE && !elf->sections.len)
			read_notes(elf, segment->p_offset, segment->p_filesz, segment->p_align);
}
