#include "unwind/go_module.h"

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

static bool read_into(const struct image *image, uint64_t address, void *into, size_t size)
{
	AUTO_BYTES struct image_bytes bytes = image_read(image, address, size);

	if (bytes.size == size)
		memcpy(into, bytes.data, size);
	return bytes.size == size;
}

static bool read_header(const struct image *image, uint64_t address, struct go_header *header)
{
	return read_into(image, address, header, sizeof(*header)) &&
	       (header->magic == GO_MAGIC_1_18 || header->magic == GO_MAGIC_1_20) && header->instruction_size == 1 &&
	       header->pointer_size == 8 && header->function_count && header->function_count < UINT32_MAX &&
	       header->names >= sizeof(*header) && header->names < header->units && header->units <= header->files &&
	       header->files <= header->values && header->values <= header->functions && header->functions < UINT32_MAX;
}

/* With no sections to tell by, Go's build information marks a Go program. It starts the first writable data. */
static bool may_be_go(const struct image *image)
{
	static const char mark[] = "\xff Go buildinf:";

	if (image->has_sections)
		return image_find_section(image, ".go.buildinfo") || image_find_section(image, ".note.go.buildid");
	vec_each (segment, &image->segments)
		if (segment->writable && image_search(image, segment, segment->address, mark, sizeof(mark) - 1))
			return true;
	return false;
}

static uint64_t search_header(const struct image *image, struct go_header *header)
{
	static const uint8_t after_first_byte[] = { 0xff, 0xff, 0xff, 0, 0, 1, 8 };
	int tries = MAX_CANDIDATES;

	vec_each (segment, &image->segments) {
		uint64_t at = segment->address;

		while (tries > 0 &&
		       (at = image_search(image, segment, at + 1, after_first_byte, sizeof(after_first_byte)))) {
			if (read_header(image, at - 1, header))
				return at - 1;
			tries--;
		}
	}
	return 0;
}

/* An external linker merges the table of a position-independent program into .data.rel.ro. */
static uint64_t find_header(const struct image *image, struct go_header *header)
{
	Elf_Scn *section = image_find_section(image, ".gopclntab");
	GElf_Shdr found;

	if (!section)
		section = image_find_section(image, ".data.rel.ro.gopclntab");
	if (section && gelf_getshdr(section, &found))
		return read_header(image, found.sh_addr, header) ? found.sh_addr : 0;
	return may_be_go(image) ? search_header(image, header) : 0;
}

static bool find_in_data(const struct image *image, uint64_t header, uint64_t names, uint64_t *words)
{
	const uint64_t start[] = { [MODULE_HEADER] = header, [MODULE_NAMES] = names };

	vec_each (segment, &image->segments) {
		uint64_t at =
			segment->writable ? image_search(image, segment, segment->address, start, sizeof(start)) : 0;

		if (at)
			return read_into(image, at, words, MODULE_WORDS * sizeof(*words));
	}
	return false;
}

/* lld leaves zeros where the loader will write addresses. */
static bool find_in_relocations(const struct image *image, uint64_t header, uint64_t *words)
{
	AUTO_BYTES struct image_bytes bytes = image_read_section(image, image_find_section(image, ".rela.dyn"));
	const Elf64_Rela *relocations = (const void *)bytes.data;
	size_t count = bytes.size / sizeof(*relocations), size = MODULE_WORDS * sizeof(*words);
	uint64_t at = 0;

	for (size_t i = 0; i < count && !at; i++)
		if (relocations[i].r_info == R_X86_64_RELATIVE && (uint64_t)relocations[i].r_addend == header)
			at = relocations[i].r_offset;
	if (!at || !read_into(image, at, words, size))
		return false;
	for (size_t i = 0; i < count; i++)
		if (relocations[i].r_info == R_X86_64_RELATIVE && relocations[i].r_offset - at < size)
			words[(relocations[i].r_offset - at) / sizeof(*words)] = (uint64_t)relocations[i].r_addend;
	return true;
}

bool go_module_find(const struct image *image, struct go_module *module)
{
	struct go_header *header = &module->header;
	uint64_t words[MODULE_WORDS], size = UINT64_MAX;

	*module = (struct go_module){ 0 };
	uint64_t address = find_header(image, header);

	if (!address)
		return false;
	module->text = header->text; /* which Go 1.26 leaves at 0 */
	if ((find_in_data(image, address, address + header->names, words) ||
	     find_in_relocations(image, address, words)) &&
	    words[MODULE_FUNCTIONS] == address + header->functions) {
		module->text = words[MODULE_TEXT];
		module->function_data =
			words[header->magic == GO_MAGIC_1_18 ? MODULE_FUNCTION_DATA_1_18 : MODULE_FUNCTION_DATA_1_20];
		size = header->functions + words[MODULE_FUNCTIONS_SIZE];
	}
	module->bytes = image_read(image, address, size);
	if (module->bytes.size >= header->functions + (header->function_count + 1) * 8)
		return true;
	image_bytes_deinit(&module->bytes);
	return false;
}
