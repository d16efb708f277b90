#include "symbols/builds.h"

#include "base/safe_open.h"

#include <ctype.h>

/* It becomes part of paths and URLs. */
static bool parse_id(const char *text, struct build_id *id)
{
	size_t length = strlen(text);

	if (length < 4 || length % 2 || length >= sizeof(id->hex) || text[strspn(text, "0123456789abcdefABCDEF")])
		return false;
	for (size_t i = 0; i <= length; i++)
		id->hex[i] = (char)tolower((unsigned char)text[i]);
	return true;
}

static struct elf_file *open_original(const struct elf_file *wanted)
{
	AUTO(elf_file) elf = wanted->path[0] == '/' ? elf_file_adopt(safe_open(-1, wanted->path), wanted->path) : NULL;

	return elf && !elf->damage && strcmp(elf->build_id.hex, wanted->build_id.hex) == 0 ? TAKE(elf) : NULL;
}

struct error *build_open(struct symbol_context *context, const char *path, const char *id, struct sources **sources)
{
	struct elf_file wanted = { .path = (char *)path, .fd = -1 };
	struct debug_search search = { 0 };

	if (!parse_id(id, &wanted.build_id))
		return error_new("it has no build ID, so no file can be shown to be its own");
	struct elf_file *program = open_original(&wanted);
	bool is_whole = program && elf_file_debug_section(program, "info");
	if (!is_whole)
		search = debug_files_find_by_id(context->places, program ? program : &wanted);
	if (program || search.found)
		*sources = sources_create(program ? program : search.found, program ? search.found : NULL, context);
	if (is_whole || search.found)
		return NULL;
	if (search.problem)
		return error_wrap(search.problem, "its build ID is %s", wanted.build_id.hex);
	return error_new("no debug file has the build ID %s", wanted.build_id.hex);
}

/* The number of the executable segments whose pages the mapping could be. */
static size_t match_segments(const struct elf_file *elf, const struct profile_mapping *mapping, uint64_t page,
			     uint64_t *start)
{
	size_t count = 0;

	vec_each (segment, &elf->segments) {
		uint64_t first = segment->p_vaddr & -page;
		uint64_t end = (segment->p_vaddr + segment->p_memsz + page - 1) & -page;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    end - first != mapping->limit - mapping->start ||
		    (mapping->start | mapping->limit | mapping->offset) % page)
			continue;
		count++;
		*start = first;
	}
	return count;
}

/* A debug file has each segment's address and size, and not its offset. So a mapping is told by its size. */
static bool find_start(const struct elf_file *elf, const struct profile_mapping *mapping, uint64_t *start)
{
	static const uint64_t pages[] = { 4 << 10, 16 << 10, 64 << 10 };
	bool found = false;

	for (size_t i = 0; i < ARRAY_LEN(pages); i++) {
		uint64_t first = 0;
		size_t count = match_segments(elf, mapping, pages[i], &first);

		if (count > 1 || (count && found && first != *start))
			return false;
		*start = count ? first : *start;
		found |= count;
	}
	return found;
}

bool build_address(const struct elf_file *elf, const struct profile_mapping *mapping, uint64_t mapped,
		   uint64_t *address)
{
	uint64_t start = 0;

	*address = mapped;
	if (mapped < mapping->start || mapped >= mapping->limit)
		return false;
	if (!mapping->start && !mapping->offset && mapping->limit == UINT64_MAX)
		return true;
	if (elf_file_has_sections(elf))
		return elf_file_address(elf, mapped - mapping->start + mapping->offset, address);
	if (elf->header.e_type == ET_EXEC && mapping->start)
		return true;
	if (!find_start(elf, mapping, &start))
		return false;
	*address = mapped - mapping->start + start;
	return true;
}
