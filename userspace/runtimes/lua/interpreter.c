#include "runtimes/lua/interpreter.h"

#include "base/text.h"
#include "elf/bytes.h"
#include "runtimes/references.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

enum { LARGEST_IMPORTS = 256 << 10, LARGEST_SECTION = 64 << 20, LARGEST_STATIC = 2 << 20, SMALLEST_LOOP = 4096 };

/* Modules are called "liblua5.4-lpeg.so" too, but they hold no interpreter. */
bool lua_is_named_so(const char *path)
{
	const char *name = basename(path);

	name += text_starts_with(name, "lib") ? strlen("lib") : 0;
	return text_starts_with(name, "lua") && (isdigit((unsigned char)name[3]) || strchr(".-", name[3]));
}

static struct elf_bytes start_of(struct elf_file *elf, const struct elf_section *section, uint64_t most)
{
	return section ? elf_bytes_at_offset(elf, section->header.sh_offset, MIN(section->header.sh_size, most))
		       : (struct elf_bytes){ 0 };
}

/* The text that follows `part`, or NULL. At least eight bytes of it can be read. */
static const char *find_after(const struct elf_bytes *bytes, const char *part)
{
	const char *at = bytes->size > 8 ? memmem(bytes->data, bytes->size - 8, part, strlen(part)) : NULL;

	return at ? at + strlen(part) : NULL;
}

/* With its end, since ICU exports names such as u_strpbrk_76. */
static bool has_name(const struct elf_bytes *names, const char *name)
{
	return memmem(names->data, names->size, name, strlen(name) + 1);
}

/* Few other files import all that Lua's core does, so only those and small static ones are searched. */
static struct elf_bytes constants_if_likely(struct elf_file *elf)
{
	const struct elf_section *constants = elf_file_section(elf, ".rodata");
	AUTO_BYTES struct elf_bytes names = start_of(elf, elf_file_section(elf, ".dynstr"), LARGEST_IMPORTS);
	bool is_likely = names.size <= 1 ? constants && constants->header.sh_size <= LARGEST_STATIC
					 : has_name(&names, "strpbrk") && has_name(&names, "strcoll") &&
						   has_name(&names, "fmod");

	return start_of(elf, is_likely ? constants : NULL, LARGEST_SECTION);
}

/* lua_ident has the whole version. A linker may have dropped it, but not _VERSION. */
static bool find_version(struct elf_file *elf, char *version, size_t size)
{
	struct elf_symbol ident;
	bool is_exported = exported_symbol(elf, "lua_ident", &ident);
	AUTO_BYTES struct elf_bytes bytes =
		is_exported ? elf_bytes_at(elf, ident.address, 64) : constants_if_likely(elf);
	const char *at = find_after(&bytes, is_exported ? ": Lua " : "$LuaVersion: Lua ");

	if (!at && find_after(&bytes, "'for' step is zero"))
		at = find_after(&bytes, "Lua 5.4") ? "5.4" : find_after(&bytes, "Lua 5.5") ? "5.5" : NULL;
	if (!at)
		return false;
	snprintf(version, size, "%.7s", at);
	version[strspn(version, "0123456789.")] = 0;
	return *version;
}

/* A run of LUA_OP_COUNT addresses in one function, which are `stride` bytes apart from `first` on. */
static uint64_t find_jump_table(struct elf_file *elf, const struct function_ranges *functions, const char *section,
				size_t first, size_t stride)
{
	AUTO_BYTES struct elf_bytes bytes = start_of(elf, elf_file_section(elf, section), LARGEST_SECTION);
	const struct function_range *last = NULL;
	uint64_t address, offset;
	size_t count = 0;

	for (size_t at = first; at <= bytes.size + first; at += stride, count++) {
		const struct function_range *function = NULL;

		if (at + sizeof(address) <= bytes.size) {
			memcpy(&address, bytes.data + at, sizeof(address));
			function =
				elf_file_offset(elf, address, &offset) ? function_ranges_find(functions, offset) : NULL;
		}
		if (function == last)
			continue;
		if (last && count == LUA_OP_COUNT && last->size >= SMALLEST_LOOP &&
		    elf_file_address(elf, last->start, &address))
			return address;
		last = function;
		count = 0;
	}
	return 0;
}

/* The loop jumps through a table with an entry for each opcode. */
static struct whole_function find_loop(struct elf_file *elf)
{
	AUTO_VEC struct function_ranges functions = function_ranges_read(elf);
	struct elf_symbol symbol;

	if (!elf_symbol_find(elf, "luaV_execute", &symbol))
		symbol.address = find_jump_table(elf, &functions, ".data.rel.ro", 0, 8)
		       ?: find_jump_table(elf, &functions, ".rela.dyn", offsetof(Elf64_Rela, r_addend), sizeof(Elf64_Rela))
		       ?: find_jump_table(elf, &functions, ".rodata", 0, 8);
	return whole_function_at(elf, &functions, symbol.address);
}

static bool is_known(const char *version)
{
	return strcmp(version, "5.4") == 0 ||
	       (text_starts_with(version, "5.4.") && strtoul(version + 4, NULL, 10) >= 3);
}

struct recognition *lua_recognise(struct elf_file *elf)
{
	struct lua_recognition lua = { .loops.base.is_interpreter = lua_is_named_so(elf->path) };
	struct recognition *found = &lua.loops.base;
	struct elf_symbol symbol;

	if (exported_symbol(elf, "luaJIT_setmode", &symbol)) {
		strcpy(found->refusal, "holds LuaJIT, which gets native frames only: flametap reads Lua 5.4");
		return mem_copy(&lua, sizeof(lua));
	}
	if (!find_version(elf, found->version, sizeof(found->version)))
		return NULL;
	if (is_known(found->version))
		lua.loops.loop = find_loop(elf);
	const struct elf_load *text = elf_file_load_at(elf, lua.loops.loop.hot.start);
	if (lua.loops.loop.hot.size && text && recognition_place(found, elf))
		lua.process = (struct lua_process){ text->address, text->size };
	else
		snprintf(found->refusal, sizeof(found->refusal),
			 "holds Lua %s, which gets native frames only: flametap reads the usual builds of 5.4 from "
			 "5.4.3 on",
			 found->version);
	return mem_copy(&lua, sizeof(lua));
}
