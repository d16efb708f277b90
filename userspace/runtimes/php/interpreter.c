#include "runtimes/php/interpreter.h"

#include "base/text.h"
#include "elf/bytes.h"
#include "runtimes/references.h"

#include <stdio.h>

enum { VERSION_BYTES = 24, PROLOGUE_BYTES = 256 };

static const struct php_layout layouts[] = {
#include "runtimes/php/layouts.def"
};

/* "php", "php8.2", "php-fpm8.2", "php-cgi", "libphp8.2.so" or "lsphp". */
bool php_is_named(const char *path)
{
	const char *name = basename(path);

	return text_starts_with(name, "php") || text_starts_with(name, "libphp") || text_starts_with(name, "lsphp");
}

/* Only from 8.3 on does a function return it, but every build has the header that it sends. */
static void find_version(struct elf_file *elf, char version[static VERSION_BYTES])
{
	static const char header[] = "X-Powered-By: PHP/";

	for (int in_code = 0; in_code < 2; in_code++) {
		vec_each (load, &elf->loads) {
			uint64_t at = load->writable || load->executable != in_code
					      ? 0
					      : elf_bytes_search(elf, load, load->address, header, strlen(header));

			if (at && elf_bytes_copy(elf, at + strlen(header), version, VERSION_BYTES - 1)) {
				version[strspn(version, "0123456789.-RCabdehlptv")] = 0;
				return;
			}
		}
	}
}

/* Structs change until the first release candidate. */
static const struct php_layout *choose_layout(const char *version)
{
	char *rest;
	unsigned long major = strtoul(version, &rest, 10), minor = *rest ? strtoul(rest + 1, &rest, 10) : 0;
	bool is_early = text_starts_with(rest, ".0") && rest[2] && rest[2] != 'R';

	for (const struct php_layout *row = layouts; row < layouts + ARRAY_LEN(layouts); row++) {
		if (!is_early && row->version == major * 100 + minor)
			return row;
	}
	return NULL;
}

static bool find_code(struct elf_file *elf, struct php_recognition *php)
{
	AUTO_VEC struct function_ranges functions = function_ranges_read(elf);
	const struct arch *arch = arch_of(elf);
	struct elf_symbol loop, collector;
	uint32_t length = 0;

	if (!arch || !arch->measure_prologue || !exported_symbol(elf, "execute_ex", &loop))
		return false;
	php->loops.loop = whole_function_at(elf, &functions, loop.address);
	if (exported_symbol(elf, "zend_gc_collect_cycles", &collector))
		php->collector = whole_function_at(elf, &functions, collector.address);
	AUTO_BYTES struct elf_bytes code = elf_bytes_at(elf, loop.address, PROLOGUE_BYTES);
	const struct elf_load *text = elf_file_load_at(elf, loop.address);
	if (!text)
		return false;
	php->process.text = text->address;
	php->process.text_size = text->size;
	php->process.loop_frame = arch->measure_prologue(elf_bytes_cursor(&code), &length);
	php->process.loop_body = loop.address + length;
	return php->loops.loop.hot.size;
}

struct recognition *php_recognise(struct elf_file *elf)
{
	struct elf_symbol globals;
	char version[VERSION_BYTES] = "";

	if (!elf_may_export(elf, "execute_ex") || !exported_symbol(elf, "zend_execute_ex", &globals) ||
	    !exported_symbol(elf, "execute_ex", &globals))
		return NULL;
	struct php_recognition *php = mem_alloc(sizeof(*php));
	struct recognition *found = &php->loops.base;

	find_version(elf, version);
	const struct php_layout *layout = choose_layout(version);
	const char *reason = NULL;

	snprintf(found->version, sizeof(found->version), "%s", version);
	found->is_interpreter = php_is_named(elf->path);
	if (!layout)
		reason = "flametap reads PHP 8.0 to 8.5";
	else if (!exported_symbol(elf, "executor_globals", &globals))
		reason = "flametap does not read thread-safe (ZTS) builds";
	else if (!recognition_place(found, elf) || !find_code(elf, php))
		reason = "flametap cannot find the interpreter's loop in this build";
	if (reason) {
		snprintf(found->refusal, sizeof(found->refusal), "is PHP %s, which gets native frames only: %s",
			 *version ? version : "of an unknown version", reason);
		return found;
	}
	php->process.globals = globals.address;
	php->process.at = *layout;
	return found;
}
