#include "elf/debug_links.h"

#include "elf/section.h"

#include <stdio.h>
#include <zlib.h>

#define LINK_MAX (PATH_MAX + 2 * BUILD_ID_MAX)
#define CHECKSUM_BLOCK (256 << 10)
#define CHECKSUM_FILE_MAX ((uint64_t)8 << 30)

static struct cursor read_link(struct section *section, struct elf_file *elf, const char *name)
{
	section_init(section, elf, elf_file_section(elf, name));
	return section_read(section, 0, LINK_MAX);
}

void debug_link_to_debug_file(struct elf_file *program, struct debug_link *link)
{
	AUTO_SECTION struct section section;
	struct cursor cursor = read_link(&section, program, ".gnu_debuglink");
	const char *name = cursor_string(&cursor);

	*link = (struct debug_link){ .id = program->build_id };
	cursor_seek(&cursor, (cursor.at + 3) & ~3ULL);
	link->checksum = cursor_u32(&cursor);
	link->has_checksum = !cursor.failed && !strchr(name, '/');
	if (link->has_checksum)
		snprintf(link->path, sizeof(link->path), "%s", name);
}

/* DWARF 5's form of the link. Both files have the section, with the same identifying bytes. */
static void read_supplement(struct elf_file *elf, bool is_supplement, struct debug_link *link)
{
	AUTO_SECTION struct section section;
	struct cursor cursor = read_link(&section, elf, ".debug_sup");

	cursor_u16(&cursor);
	if (cursor_u8(&cursor) != is_supplement)
		return;
	snprintf(link->path, sizeof(link->path), "%s", cursor_string(&cursor));
	uint64_t size = cursor_uleb(&cursor);
	link->id = build_id_from_bytes(cursor_take(&cursor, size), size);
}

void debug_link_to_shared_file(struct elf_file *debug, struct debug_link *link)
{
	AUTO_SECTION struct section section;
	struct cursor cursor = read_link(&section, debug, ".gnu_debugaltlink");

	*link = (struct debug_link){ 0 };
	snprintf(link->path, sizeof(link->path), "%s", cursor_string(&cursor));
	size_t size = cursor_left(&cursor);
	link->id = build_id_from_bytes(cursor_take(&cursor, size), size);
	if (!link->path[0])
		read_supplement(debug, false, link);
}

static bool has_checksum(struct elf_file *elf, uint32_t expected, const atomic_bool *hurry)
{
	AUTO_FREE uint8_t *block = mem_alloc(CHECKSUM_BLOCK);
	uint64_t size = (uint64_t)elf->status.st_size;
	uLong checksum = 0;

	for (uint64_t at = 0; at < size; at += CHECKSUM_BLOCK) {
		size_t count = size - at < CHECKSUM_BLOCK ? size - at : CHECKSUM_BLOCK;

		if (size > CHECKSUM_FILE_MAX || (hurry && *hurry) || !elf_file_read(elf, at, block, count))
			return false;
		checksum = crc32(checksum, block, (uInt)count);
	}
	return checksum == expected;
}

bool debug_link_matches(const struct debug_link *link, struct elf_file *candidate, const atomic_bool *hurry)
{
	struct debug_link own = { .id = candidate->build_id };

	if (!own.id.hex[0])
		read_supplement(candidate, true, &own);
	if (link->id.hex[0] && own.id.hex[0])
		return strcmp(link->id.hex, own.id.hex) == 0;
	return link->has_checksum && has_checksum(candidate, link->checksum, hurry);
}
