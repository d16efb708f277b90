#include "runtimes/python/interpreter.h"

#include "base/text.h"
#include "elf/bytes.h"
#include "runtimes/references.h"

#include <stdio.h>
#include <sys/param.h>

enum { LARGEST_CONSTANTS = 256 << 20, CHUNK = 256 << 10 };
enum { DEBUG_OFFSETS_BYTES = 2048, LARGEST_OFFSET = 1 << 20, RELEASE_CANDIDATE = 0xc };

static const struct python_row rows[] = {
#include "runtimes/python/layouts.def"
};

const struct python_row *python_row_of(unsigned minor, bool is_free_threaded)
{
	for (const struct python_row *row = rows; row < rows + ARRAY_LEN(rows); row++) {
		if (row->layout.minor == minor && row->layout.is_free_threaded == is_free_threaded)
			return row;
	}
	return NULL;
}

/* Sets `minor` from sys.implementation.cache_tag, "cpython-312". False if two such strings differ. */
static bool find_cache_tag(struct elf_file *elf, const Elf64_Shdr *constants, unsigned *minor)
{
	static const char tag[] = "cpython-3";
	const size_t length = strlen(tag), whole = length + 3;

	for (uint64_t done = 0; done < MIN(constants->sh_size, LARGEST_CONSTANTS); done += CHUNK) {
		AUTO_BYTES struct elf_bytes chunk =
			elf_bytes_at_offset(elf, constants->sh_offset + done, CHUNK + whole);

		if (chunk.size < whole)
			break;
		const char *start = (const char *)chunk.data, *end = start + chunk.size;
		for (const char *at = start; (at = memmem(at, (size_t)(end - at), tag, length)); at += length) {
			const char *digits = at + length,
				   *zero = (size_t)(end - at) < whole ? NULL : memchr(digits, 0, 3);

			if (!zero || zero == digits || digits + strspn(digits, "0123456789") != zero)
				continue;
			unsigned found = (unsigned)strtoul(digits, NULL, 10);
			if (*minor && found != *minor)
				return false;
			*minor = found;
		}
	}
	return true;
}

/* As PY_VERSION_HEX, or 0. Py_Version is exported from 3.11 on, but not by a static program. */
static uint64_t find_version(struct elf_file *elf)
{
	struct elf_symbol symbol;
	uint64_t version;
	unsigned minor = 0, searched = 0;

	if (exported_symbol(elf, "Py_Version", &symbol) &&
	    elf_bytes_copy(elf, symbol.address, &version, sizeof(version)))
		return version;
	/* BOLT calls the original section ".bolt.org.rodata". */
	vec_each (section, &elf->sections) {
		if (text_ends_with(section->name, ".rodata") && searched++ < 2 &&
		    !find_cache_tag(elf, &section->header, &minor))
			return 0;
	}
	return minor ? 3 << 24 | minor << 16 | RELEASE_CANDIDATE << 4 : 0;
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
	const uint32_t last_word = layout->frame_size - 8;

	return layout->frame_size <= PYTHON_FRAME_BYTES && at->frame_previous <= last_word &&
	       at->frame_code <= last_word && at->frame_instruction <= last_word && at->frame_copy <= last_word &&
	       at->frame_entry < layout->frame_size && at->code_lines + 8 >= PYTHON_IDENTITY_BYTES &&
	       is_in_identity(layout, at->code_file) && is_in_identity(layout, at->code_name) &&
	       is_in_identity(layout, at->code_first_line);
}

static bool choose_layout(struct elf_file *elf, struct python_interpreter *interpreter)
{
	uint8_t bytes[DEBUG_OFFSETS_BYTES];
	struct cursor stated = cursor_over(bytes, sizeof(bytes));
	bool has_offsets =
		elf_bytes_copy(elf, interpreter->runtime, bytes, sizeof(bytes)) && memcmp(bytes, "xdebugpy", 8) == 0;

	cursor_seek(&stated, 8);
	uint64_t version = has_offsets ? cursor_u64(&stated) : find_version(elf);
	bool is_free_threaded = has_offsets && cursor_u64(&stated);
	unsigned minor = (version >> 16) & 0xff;
	/* Structs change between an alpha or a beta and its release. */
	bool early = ((version >> 4) & 0xf) < RELEASE_CANDIDATE;
	const struct python_row *row = python_row_of(minor, is_free_threaded);

	if (!minor || version >> 24 != 3)
		return false;
	snprintf(interpreter->version, sizeof(interpreter->version), "3.%u%s", minor, early ? " (pre-release)" : "");
	if (!row || early || has_offsets != (minor >= 13))
		return false;
	interpreter->layout = row->layout;
	/* There `interned`, which comes first, takes a byte in place of two bits. */
	interpreter->layout.string_kind_shift = is_free_threaded && minor >= 14 ? 8 : 2;
	return (!has_offsets || apply_debug_offsets(&stated, &interpreter->layout)) &&
	       fits_walker(&interpreter->layout);
}

/* Versions before 3.7 are known by their file's name alone, which is enough to say why they have no frames. */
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
	struct elf_symbol loop = { 0 }, state = { 0 };
	bool has_loop = exported_symbol(elf, "_PyEval_EvalFrameDefault", &loop);
	if (!runtime && !(has_loop && exported_symbol(elf, "_PyRuntime", &state))) {
		recognise_old(elf->path, &interpreter);
		return interpreter;
	}
	interpreter.runtime = runtime ? runtime->header.sh_addr : state.address;
	bool is_known = choose_layout(elf, &interpreter);
	interpreter.loop = interpreter.layout.frame_skipped ? loop.address : 0;
	interpreter.support =
		is_known && (has_loop || !interpreter.layout.frame_skipped) ? PYTHON_SUPPORTED : PYTHON_UNSUPPORTED;
	return interpreter;
}
