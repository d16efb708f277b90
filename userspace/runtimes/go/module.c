#include "runtimes/go/module.h"

#include <gelf.h>

/* Words of the runtime's struct moduledata. Go 1.20 put two more before `end`. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_FUNCTIONS = 13,
	MODULE_FUNCTIONS_SIZE = 14,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	MODULE_WORDS
};

/* A hostile file could hold a near match in every word. */
#define MAX_CANDIDATES 16

static bool read_into(const struct binary *binary, uint64_t address, void *into, size_t size)
{
	AUTO_BYTES struct binary_bytes bytes = binary_read(binary, address, size);

	if (bytes.size == size)
		memcpy(into, bytes.data, size);
	return bytes.size == size;
}

static bool read_header(const struct binary *binary, uint64_t address, struct go_header *header)
{
	return read_into(binary, address, header, sizeof(*header)) &&
	       (header->magic == GO_MAGIC_1_18 || header->magic == GO_MAGIC_1_20) && header->instruction_size == 1 &&
	       header->pointer_size == 8 && header->function_count && header->function_count < UINT32_MAX &&
	       header->names >= sizeof(*header) && header->names < header->units && header->units <= header->files &&
	       header->files <= header->values && header->values <= header->functions && header->functions < UINT32_MAX;
}

/* With no sections to tell by, Go's build information marks a Go program. It starts the first writable data. */
static bool may_be_go(const struct binary *binary)
{
	static const char mark[] = "\xff Go buildinf:";

	if (binary->has_sections)
		return binary_find_section(binary, ".go.buildinfo") || binary_find_section(binary, ".note.go.buildid");
	vec_each (segment, &binary->segments)
		if (segment->writable && binary_search(binary, segment, segment->address, mark, sizeof(mark) - 1))
			return true;
	return false;
}

static uint64_t search_header(const struct binary *binary, struct go_header *header)
{
	static const uint8_t after_first_byte[] = { 0xff, 0xff, 0xff, 0, 0, 1, 8 };
	int tries = MAX_CANDIDATES;

	vec_each (segment, &binary->segments) {
		uint64_t at = segment->address;

		while (tries > 0 &&
		       (at = binary_search(binary, segment, at + 1, after_first_byte, sizeof(after_first_byte)))) {
			if (read_header(binary, at - 1, header))
				return at - 1;
			tries--;
		}
	}
	return 0;
}

/* An external linker merges the table of a position-independent program into .data.rel.ro. */
static uint64_t find_header(const struct binary *binary, struct go_header *header)
{
	Elf_Scn *section = binary_find_section(binary, ".gopclntab");
	GElf_Shdr found;

	if (!section)
		section = binary_find_section(binary, ".data.rel.ro.gopclntab");
	if (section && gelf_getshdr(section, &found))
		return read_header(binary, found.sh_addr, header) ? found.sh_addr : 0;
	return may_be_go(binary) ? search_header(binary, header) : 0;
}

static bool find_in_data(const struct binary *binary, uint64_t header, uint64_t names, uint64_t *words)
{
	const uint64_t start[] = { [MODULE_HEADER] = header, [MODULE_NAMES] = names };

	vec_each (segment, &binary->segments) {
		uint64_t at =
			segment->writable ? binary_search(binary, segment, segment->address, start, sizeof(start)) : 0;

		if (at)
			return read_into(binary, at, words, MODULE_WORDS * sizeof(*words));
	}
	return false;
}

/* lld leaves zeros where the loader will write addresses. */
static bool find_in_relocations(const struct binary *binary, uint64_t header, uint64_t *words)
{
	AUTO_BYTES struct binary_bytes bytes = binary_read_section(binary, binary_find_section(binary, ".rela.dyn"));
	const Elf64_Rela *relocations = (const void *)bytes.data;
	size_t count = bytes.size / sizeof(*relocations), size = MODULE_WORDS * sizeof(*words);
	uint64_t at = 0;

	for (size_t i = 0; i < count && !at; i++)
		if (relocations[i].r_info == R_X86_64_RELATIVE && (uint64_t)relocations[i].r_addend == header)
			at = relocations[i].r_offset;
	if (!at || !read_into(binary, at, words, size))
		return false;
	for (size_t i = 0; i < count; i++)
		if (relocations[i].r_info == R_X86_64_RELATIVE && relocations[i].r_offset - at < size)
			words[(relocations[i].r_offset - at) / sizeof(*words)] = (uint64_t)relocations[i].r_addend;
	return true;
}

bool go_module_find(const struct binary *binary, struct go_module *module)
{
	struct go_header *header = &module->header;
	uint64_t words[MODULE_WORDS], size = UINT64_MAX;

	*module = (struct go_module){ 0 };
	uint64_t address = find_header(binary, header);

	if (!address)
		return false;
	module->text = header->text; /* which Go 1.26 leaves at 0 */
	if ((find_in_data(binary, address, address + header->names, words) ||
	     find_in_relocations(binary, address, words)) &&
	    words[MODULE_FUNCTIONS] == address + header->functions) {
		module->text = words[MODULE_TEXT];
		module->function_data =
			words[header->magic == GO_MAGIC_1_18 ? MODULE_FUNCTION_DATA_1_18 : MODULE_FUNCTION_DATA_1_20];
		size = header->functions + words[MODULE_FUNCTIONS_SIZE];
	}
	module->bytes = binary_read(binary, address, size);
	if (module->bytes.size >= header->functions + (header->function_count + 1) * 8)
		return true;
	binary_bytes_deinit(&module->bytes);
	return false;
}
