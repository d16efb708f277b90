/* The DWARF sections of one file, with what has been decoded of them.
 *
 * The first fault ends all reading: a file that is damaged in one place cannot be trusted for names in another. */
#pragma once

#include "base/interner.h"
#include "elf/section.h"

enum dw_section {
	DW_INFO,
	DW_ABBREV,
	DW_ARANGES,
	DW_ADDR,
	DW_LINE,
	DW_LINE_STR,
	DW_RANGES,
	DW_RNGLISTS,
	DW_STR,
	DW_STR_OFFSETS,
	DW_CU_INDEX,
	DW_SECTION_COUNT,
};

struct dw_image {
	struct elf_file *elf;
	struct dw_image *shared; /* what dwz moved to another file, or NULL */
	struct dw_image
		*program; /* for a .dwo or .dwp file: the image that has the addresses and lines. Else itself. */
	struct section sections[DW_SECTION_COUNT];
	uint64_t code_start, code_end;
	bool failed;
	/* Tables can refer to each other's bytes any number of times, so a small file could ask for endless work. */
	uint64_t steps_left;

	struct table units; /* from an offset to its struct dw_unit * */
	struct u64_vec unit_starts; /* as far as they have been needed, then the end of the last */
	struct table abbreviations; /* from an offset to its struct dw_abbreviations * */
	struct interner paths;
	size_t decoded_bytes;
};

/* The length that starts a unit or a table. */
struct dw_extent {
	uint64_t start, end; /* of what follows the length */
	uint8_t offset_size;
};

/* `elf` and `shared` must outlive it. Units and abbreviations are freed by their own modules, first. */
void dw_image_init(struct dw_image *image, struct elf_file *elf, struct dw_image *shared);
void dw_image_init_split(struct dw_image *image, struct elf_file *elf, struct dw_image *program);
void dw_image_deinit(struct dw_image *image);
/* Records damage and returns false. */
bool dw_image_fault(struct dw_image *image);
/* Grants the steps for one look-up. */
void dw_image_allow_steps(struct dw_image *image);
bool dw_image_extent(struct dw_image *image, enum dw_section section, uint64_t offset, struct dw_extent *extent);

static inline bool dw_image_spend(struct dw_image *image, uint64_t steps)
{
	if (image->failed || steps > image->steps_left)
		return dw_image_fault(image);
	image->steps_left -= steps;
	return true;
}

/* Linkers leave the description of discarded code in place, at an address such as 0, 1 or -1. */
static inline bool dw_image_has_code(const struct dw_image *image, uint64_t start, uint64_t end)
{
	return start >= image->program->code_start && start < end && end <= image->program->code_end;
}
