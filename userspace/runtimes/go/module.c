#include "runtimes/go/module.h"

#include "arch/arch.h"

/* Words of the runtime's struct moduledata. Go 1.20 put two more before `end`, and 1.27 three after `types`. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_FUNCTIONS = 13,
	MODULE_FUNCTIONS_SIZE = 14,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	MODULE_FUNCTION_DATA_1_27 = 43,
	MODULE_WORDS
};

/* A hostile file could hold a near match in every word. */
#define MAX_CANDIDATES 16

static bool read_header(struct elf_file *elf, uint64_t address, struct go_header *header)
{
	return elf_bytes_copy(elf, address, header, sizeof(*header)) &&
	       (header->magic == GO_MAGIC_1_18 || header->magic == GO_MAGIC_1_20) &&
	       header->instruction_size == arch_of(elf)->instruction_size && header->pointer_size == 8 &&
	       header->function_count && header->function_count < UINT32_MAX && header->names >= sizeof(*header) &&
	       header->names < header->units && header->units <= header->files && header->files <= header->values &&
	       header->values <= header->functions && header->functions < UINT32_MAX;
}

/* With no sections to tell by, Go's build information marks a Go program. It starts the first writable data. */
bool go_module_may_be_in(struct elf_file *elf)
{
	static const char mark[] = "\xff Go buildinf:";

	if (elf_file_has_sections(elf))
		return elf_file_section(elf, ".go.buildinfo") || elf_file_section(elf, ".note.go.buildid");
	vec_each (segment, &elf->loads)
		if (segment->writable && elf_bytes_search(elf, segment, segment->address, mark, sizeof(mark) - 1))
			return true;
	return false;
}

static uint64_t search_header(struct elf_file *elf, struct go_header *header)
{
	const uint8_t after_first_byte[] = { 0xff, 0xff, 0xff, 0, 0, arch_of(elf)->instruction_size, 8 };
	int tries = MAX_CANDIDATES;

	vec_each (segment, &elf->loads) {
		uint64_t at = segment->address;

		while (tries > 0 &&
		       (at = elf_bytes_search(elf, segment, at + 1, after_first_byte, sizeof(after_first_byte)))) {
			if (read_header(elf, at - 1, header))
				return at - 1;
			tries--;
		}
	}
	return 0;
}

/* An external linker merges the table of a position-independent program into .data.rel.ro. */
static uint64_t find_header(struct elf_file *elf, struct go_header *header)
{
	const struct elf_section *section = elf_file_section(elf, ".gopclntab");

	if (!section)
		section = elf_file_section(elf, ".data.rel.ro.gopclntab");
	if (section)
		return read_header(elf, section->header.sh_addr, header) ? section->header.sh_addr : 0;
	return go_module_may_be_in(elf) ? search_header(elf, header) : 0;
}

static bool find_in_data(struct elf_file *elf, uint64_t header, uint64_t names, uint64_t *words)
{
	const uint64_t start[] = { [MODULE_HEADER] = header, [MODULE_NAMES] = names };

	vec_each (segment, &elf->loads) {
		uint64_t at =
			segment->writable ? elf_bytes_search(elf, segment, segment->address, start, sizeof(start)) : 0;

		if (at)
			return elf_bytes_copy(elf, at, words, MODULE_WORDS * sizeof(*words));
	}
	return false;
}

/* lld leaves zeros where the loader will write addresses. */
static bool find_in_relocations(struct elf_file *elf, uint64_t header, uint64_t *words)
{
	AUTO_BYTES struct elf_bytes bytes = elf_bytes_of_section(elf, elf_file_section(elf, ".rela.dyn"));
	const Elf64_Rela *relocations = (const void *)bytes.data;
	size_t count = bytes.size / sizeof(*relocations), size = MODULE_WORDS * sizeof(*words);
	uint64_t at = 0;

	for (size_t i = 0; i < count && !at; i++)
		if (relocations[i].r_info == arch_of(elf)->relative && (uint64_t)relocations[i].r_addend == header)
			at = relocations[i].r_offset;
	if (!at || !elf_bytes_copy(elf, at, words, size))
		return false;
	for (size_t i = 0; i < count; i++)
		if (relocations[i].r_info == arch_of(elf)->relative && relocations[i].r_offset - at < size)
			words[(relocations[i].r_offset - at) / sizeof(*words)] = (uint64_t)relocations[i].r_addend;
	return true;
}

bool go_module_find(struct elf_file *elf, struct go_module *module)
{
	struct go_header *header = &module->header;
	uint64_t words[MODULE_WORDS], size = UINT64_MAX;

	*module = (struct go_module){ 0 };
	uint64_t address = arch_of(elf) ? find_header(elf, header) : 0;

	if (!address)
		return false;
	module->text = header->text; /* which Go 1.26 leaves at 0 */
	if ((find_in_data(elf, address, address + header->names, words) || find_in_relocations(elf, address, words)) &&
	    words[MODULE_FUNCTIONS] == address + header->functions) {
		module->text = words[MODULE_TEXT];
		module->function_data[0] =
			words[header->magic == GO_MAGIC_1_18 ? MODULE_FUNCTION_DATA_1_18 : MODULE_FUNCTION_DATA_1_20];
		module->function_data[1] = words[MODULE_FUNCTION_DATA_1_27];
		size = header->functions + words[MODULE_FUNCTIONS_SIZE];
	}
	module->bytes = elf_bytes_at(elf, address, size);
	if (module->bytes.size >= header->functions + (header->function_count + 1) * 8)
		return true;
	elf_bytes_deinit(&module->bytes);
	return false;
}
