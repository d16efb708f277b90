/* Split DWARF: finding a skeleton's unit in a .dwo file, or in a .dwp file, which packs many of those. */
#pragma once

#include "symbols/dwarf/unit.h"

/* NULL if the image lacks it, as one from another build does. */
struct dw_unit *dw_split_find(struct dw_image *image, struct dw_unit *skeleton);

static inline bool dw_split_is_package(const struct dw_image *image)
{
	return image->sections[DW_CU_INDEX].size;
}
