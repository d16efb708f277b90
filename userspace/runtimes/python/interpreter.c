#include "runtimes/python/interpreter.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"

#include <elf.h>
#include <stdio.h>

enum { MOST_HEADERS = 256, LARGEST_NAMES = 16 << 10, LARGEST_CONSTANTS = 256 << 20, CHUNK = 256 << 10 };
enum { DEBUG_OFFSETS_BYTES = 1024, LARGEST_OFFSET = 1 << 20, RELEASE_CANDIDATE = 0xc };

static const struct python_layout layouts[] = {
#include "runtimes/python/layouts.def"
};

struct sections {
	Elf64_Shdr runtime, constants;
};

static bool read_whole(int fd, void *to, size_t size, uint64_t offset)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

/* From 3.10 on, _PyRuntime has a section to itself, so that debuggers can find it in a stripped file. */
static bool find_sections(int fd, const Elf64_Ehdr *header, struct sections *found)
{
	Elf64_Shdr sections[MOST_HEADERS];
	char names[LARGEST_NAMES];

	if (header->e_shnum > MOST_HEADERS || header->e_shstrndx >= header->e_shnum ||
	    !read_whole(fd, sections, header->e_shnum * sizeof(*sections), header->e_shoff))
		return false;
	uint64_t size = sections[header->e_shstrndx].sh_size;
	if (size >= sizeof(names) || !read_whole(fd, names, size, sections[header->e_shstrndx].sh_offset))
		return false;
	names[size] = 0;
	for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
		const char *name = section->sh_name < size ? names + section->sh_name : "";

		if (strcmp(name, ".PyRuntime") == 0)
			found->runtime = *section;
		else if (strcmp(name, ".rodata") == 0)
			found->constants = *section;
	}
	return found->runtime.sh_size != 0;
}

static bool place_runtime(int fd, const Elf64_Ehdr *header, uint64_t address, struct python_interpreter *interpreter)
{
	Elf64_Phdr segments[MOST_HEADERS];

	if (header->e_phnum > MOST_HEADERS ||
	    !read_whole(fd, segments, header->e_phnum * sizeof(*segments), header->e_phoff))
		return false;
	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
			interpreter->text_offset = segment->p_offset;
			interpreter->runtime_distance = address - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

/* The minor version in sys.implementation.cache_tag, "cpython-312". 0 if there is no such string, or two differ. */
static unsigned find_minor_version(int fd, const Elf64_Shdr *constants)
{
	static const char tag[] = "cpython-3";
	const size_t length = strlen(tag), whole = length + 3;
	AUTO_FREE char *chunk = mem_alloc(CHUNK + whole);
	unsigned minor = 0;

	for (uint64_t done = 0; done < constants->sh_size && done < LARGEST_CONSTANTS; done += CHUNK) {
		ssize_t got = pread(fd, chunk, CHUNK + whole, (off_t)(constants->sh_offset + done));

		if (got < (ssize_t)whole)
			break;
		const char *end = chunk + got;
		for (const char *at = chunk; (at = memmem(at, (size_t)(end - at), tag, length)); at += length) {
			if ((size_t)(end - at) < whole || at[whole - 1] || strspn(at + length, "0123456789") != 2)
				continue;
			unsigned found = (unsigned)strtoul(at + length, NULL, 10);
			if (minor && found != minor)
				return 0;
			minor = found;
		}
	}
	return minor;
}

/* Replaces each position in `layout->at` by the offset that _Py_DebugOffsets holds there. */
static bool apply_debug_offsets(struct cursor *stated, struct python_layout *layout)
{
	uint32_t offsets[sizeof(layout->at) / sizeof(uint32_t)];

	memcpy(offsets, &layout->at, sizeof(offsets));
	for (size_t i = 0; i < ARRAY_LEN(offsets); i++) {
		if (!offsets[i])
			continue;
		cursor_seek(stated, offsets[i]);
		uint64_t offset = cursor_u64(stated);
		if (offset > LARGEST_OFFSET)
			return false;
		offsets[i] = (uint32_t)offset;
	}
	memcpy(&layout->at, offsets, sizeof(offsets));
	return !stated->failed;
}

static bool is_in_identity(const struct python_layout *layout, uint32_t offset)
{
	return offset >= python_identity_offset(layout) && offset <= layout->at.code_lines;
}

/* Whether the pieces that BPF reads hold the fields that it needs. */
static bool fits_walker(const struct python_layout *layout)
{
	const struct python_offsets *at = &layout->at;
	const uint32_t last_word = PYTHON_FRAME_BYTES - 8;

	return at->frame_previous <= last_word && at->frame_code <= last_word && at->frame_instruction <= last_word &&
	       at->frame_copy <= last_word && at->frame_entry < PYTHON_FRAME_BYTES &&
	       at->code_lines + 8 >= PYTHON_IDENTITY_BYTES && is_in_identity(layout, at->code_file) &&
	       is_in_identity(layout, at->code_name) && is_in_identity(layout, at->code_first_line);
}

static bool choose_layout(int fd, const struct sections *sections, struct python_interpreter *interpreter)
{
	uint8_t bytes[DEBUG_OFFSETS_BYTES];
	struct cursor stated = cursor_over(bytes, sizeof(bytes));
	bool has_offsets =
		read_whole(fd, bytes, sizeof(bytes), sections->runtime.sh_offset) && memcmp(bytes, "xdebugpy", 8) == 0;
	uint64_t version = 0, free_threaded = 0;

	if (has_offsets) {
		cursor_seek(&stated, 8);
		version = cursor_u64(&stated); /* PY_VERSION_HEX */
		free_threaded = cursor_u64(&stated);
	}
	unsigned minor = has_offsets ? (version >> 16) & 0xff : find_minor_version(fd, &sections->constants);
	/* Structs change between an alpha or a beta and its release. */
	bool early = has_offsets && ((version >> 4) & 0xf) < RELEASE_CANDIDATE;
	if (!minor || (has_offsets && version >> 24 != 3))
		return false;
	snprintf(interpreter->version, sizeof(interpreter->version), "3.%u%s", minor, early ? " (pre-release)" : "");
	for (const struct python_layout *row = layouts; row < layouts + ARRAY_LEN(layouts); row++) {
		if (row->minor != minor || early || has_offsets != (minor >= 13))
			continue;
		interpreter->layout = *row;
		/* There `interned`, which comes first, takes a byte in place of two bits. */
		interpreter->layout.string_kind_shift = free_threaded && minor >= 14 ? 8 : 2;
		return (!has_offsets || apply_debug_offsets(&stated, &interpreter->layout)) &&
		       fits_walker(&interpreter->layout);
	}
	return false;
}

/* Versions before 3.10 are known by their file's name alone, which is enough to say why they have no frames. */
static void recognise_old(const char *path, struct python_interpreter *interpreter)
{
	const char *name = basename(path);

	name += text_starts_with(name, "lib") ? strlen("lib") : 0;
	if (!text_starts_with(name, "python2.") && !text_starts_with(name, "python3."))
		return;
	name += strlen("python");
	if (strspn(name + 2, "0123456789") != 1)
		return;
	interpreter->support = PYTHON_UNSUPPORTED;
	snprintf(interpreter->version, sizeof(interpreter->version), "%.3s", name);
}

struct python_interpreter python_interpreter_find(int fd, const char *path)
{
	struct python_interpreter interpreter = { .support = PYTHON_ABSENT };
	struct sections sections = { 0 };
	Elf64_Ehdr header;

	if (!read_whole(fd, &header, sizeof(header), 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return interpreter;
	if (!find_sections(fd, &header, &sections))
		recognise_old(path, &interpreter);
	else if (choose_layout(fd, &sections, &interpreter) &&
		 place_runtime(fd, &header, sections.runtime.sh_addr, &interpreter))
		interpreter.support = PYTHON_SUPPORTED;
	else
		interpreter.support = PYTHON_UNSUPPORTED;
	return interpreter;
}
