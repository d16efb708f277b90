#include "symbols/dwarf/image.h"

#define STEPS_PER_BYTE 4
#define STEPS_ALWAYS_ALLOWED (1 << 20)

static const char *const section_names[DW_SECTION_COUNT] = {
	[DW_INFO] = "info", [DW_ABBREV] = "abbrev",	      [DW_ARANGES] = "aranges",	  [DW_ADDR] = "addr",
	[DW_LINE] = "line", [DW_LINE_STR] = "line_str",	      [DW_RANGES] = "ranges",	  [DW_RNGLISTS] = "rnglists",
	[DW_STR] = "str",   [DW_STR_OFFSETS] = "str_offsets", [DW_CU_INDEX] = "cu_index",
};

static void find_code(struct dw_image *image)
{
	image->code_start = UINT64_MAX;
	vec_each (section, &image->elf->sections) {
		const Elf64_Shdr *header = &section->header;

		if (!(header->sh_flags & SHF_EXECINSTR))
			continue;
		if (header->sh_addr < image->code_start)
			image->code_start = header->sh_addr;
		if (header->sh_addr + header->sh_size > image->code_end)
			image->code_end = header->sh_addr + header->sh_size;
	}
}

static void begin(struct dw_image *image, struct elf_file *elf, struct dw_image *program)
{
	*image = (struct dw_image){ .elf = elf,
				    .program = program,
				    .units = TABLE(uint64_t, void *),
				    .abbreviations = TABLE(uint64_t, void *) };
	vec_push(&image->unit_starts, 0);
}

void dw_image_init(struct dw_image *image, struct elf_file *elf, struct dw_image *shared)
{
	begin(image, elf, image);
	image->shared = shared;
	for (size_t i = 0; i < DW_SECTION_COUNT; i++)
		section_init(&image->sections[i], elf, elf_file_debug_section(elf, section_names[i]));
	find_code(image);
}

/* With -fdebug-types-section, each type has a section of the same name before that of the code's unit. */
static const struct elf_section *last_namesake(const struct elf_file *elf, const struct elf_section *found)
{
	vec_each (section, &elf->sections) {
		if (found && strcmp(section->name, found->name) == 0)
			found = section;
	}
	return found;
}

void dw_image_init_split(struct dw_image *image, struct elf_file *elf, struct dw_image *program)
{
	begin(image, elf, program);
	for (size_t i = 0; i < DW_SECTION_COUNT; i++) {
		AUTO_FREE char *name = mem_printf("%s%s", section_names[i], i == DW_CU_INDEX ? "" : ".dwo");

		section_init(&image->sections[i], elf, last_namesake(elf, elf_file_debug_section(elf, name)));
	}
}

void dw_image_deinit(struct dw_image *image)
{
	for (size_t i = 0; i < DW_SECTION_COUNT; i++)
		section_deinit(&image->sections[i]);
	vec_free(&image->unit_starts);
	interner_deinit(&image->paths);
}

bool dw_image_fault(struct dw_image *image)
{
	image->failed = true;
	return elf_file_fault(image->elf, "its DWARF is damaged, or of an unknown version");
}

void dw_image_allow_steps(struct dw_image *image)
{
	image->steps_left = STEPS_ALWAYS_ALLOWED;
	for (size_t i = 0; i < DW_SECTION_COUNT; i++)
		image->steps_left += STEPS_PER_BYTE * image->sections[i].size;
}

bool dw_image_extent(struct dw_image *image, enum dw_section section, uint64_t offset, struct dw_extent *extent)
{
	struct cursor cursor = section_read(&image->sections[section], offset, 12);
	uint64_t length = cursor_u32(&cursor);

	extent->offset_size = length == UINT32_MAX ? 8 : 4;
	if (extent->offset_size == 8)
		length = cursor_u64(&cursor);
	extent->start = offset + cursor.at;
	extent->end = extent->start + length;
	if (cursor.failed || length > image->sections[section].size - extent->start)
		return dw_image_fault(image);
	return dw_image_spend(image, 1);
}
