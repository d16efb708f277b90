#include "runtimes/python/interpreter.h"

#include "base/text.h"
#include "elf/bytes.h"

#include <stdio.h>
#include <sys/param.h>

enum { LARGEST_CONSTANTS = 256 << 20, CHUNK = 256 << 10 };
enum { DEBUG_OFFSETS_BYTES = 1024, LARGEST_OFFSET = 1 << 20, RELEASE_CANDIDATE = 0xc };

static const struct python_layout layouts[] = {
#include "runtimes/python/layouts.def"
};

static bool place_runtime(const struct elf_file *elf, uint64_t address, struct python_interpreter *interpreter)
{
	vec_each (load, &elf->loads) {
		if (load->executable) {
			interpreter->text_offset = load->offset;
			interpreter->runtime_distance = address - load->address;
			return true;
		}
	}
	return false;
}

/* The minor version in sys.implementation.cache_tag, "cpython-312". 0 if there is no such string, or two differ. */
static unsigned find_minor_version(struct elf_file *elf)
{
	static const char tag[] = "cpython-3";
	const size_t length = strlen(tag), whole = length + 3;
	const struct elf_section *constants = elf_file_section(elf, ".rodata");
	unsigned minor = 0;

	for (uint64_t done = 0; constants && done < MIN(constants->header.sh_size, LARGEST_CONSTANTS); done += CHUNK) {
		AUTO_BYTES struct elf_bytes chunk =
			elf_bytes_at_offset(elf, constants->header.sh_offset + done, CHUNK + whole);

		if (chunk.size < whole)
			break;
		const char *start = (const char *)chunk.data, *end = start + chunk.size;
		for (const char *at = start; (at = memmem(at, (size_t)(end - at), tag, length)); at += length) {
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

static bool choose_layout(struct elf_file *elf, const struct elf_section *runtime,
			  struct python_interpreter *interpreter)
{
	uint8_t bytes[DEBUG_OFFSETS_BYTES];
	struct cursor stated = cursor_over(bytes, sizeof(bytes));
	bool has_offsets = elf_file_read(elf, runtime->header.sh_offset, bytes, sizeof(bytes)) &&
			   memcmp(bytes, "xdebugpy", 8) == 0;
	uint64_t version = 0, free_threaded = 0;

	if (has_offsets) {
		cursor_seek(&stated, 8);
		version = cursor_u64(&stated); /* PY_VERSION_HEX */
		free_threaded = cursor_u64(&stated);
	}
	unsigned minor = has_offsets ? (version >> 16) & 0xff : find_minor_version(elf);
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

struct python_interpreter python_interpreter_find(struct elf_file *elf)
{
	struct python_interpreter interpreter = { .support = PYTHON_ABSENT };

	if (!elf || !elf_file_is_wide(elf))
		return interpreter;
	/* From 3.10 on, _PyRuntime has a section to itself, so that debuggers can find it in a stripped file. */
	const struct elf_section *runtime = elf_file_section(elf, ".PyRuntime");
	if (!runtime)
		recognise_old(elf->path, &interpreter);
	else if (choose_layout(elf, runtime, &interpreter) && place_runtime(elf, runtime->header.sh_addr, &interpreter))
		interpreter.support = PYTHON_SUPPORTED;
	else
		interpreter.support = PYTHON_UNSUPPORTED;
	return interpreter;
}
