/* .debug_abbrev: for each code that starts an entry, its tag and the names and forms of its attributes. */
#pragma once

#include "symbols/dwarf/image.h"

struct dw_attribute {
	uint32_t name, form;
	int64_t constant; /* for DW_FORM_implicit_const */
};

struct dw_abbreviation {
	uint32_t tag;
	uint32_t first, count; /* within `attributes` */
	int32_t usual_size; /* of all its values, as in dw_value_usual_size() */
	bool has_children, has_code;
};

struct dw_abbreviations {
	struct table codes; /* from a uint64_t to its struct dw_abbreviation */
	struct VEC(struct dw_attribute) attributes;
};

/* The table at `offset`, which the image keeps. After a fault it holds what came before that. */
const struct dw_abbreviations *dw_abbreviations_at(struct dw_image *image, uint64_t offset);
void dw_abbreviations_release(struct dw_image *image);

static inline const struct dw_abbreviation *dw_abbreviations_find(const struct dw_abbreviations *table, uint64_t code)
{
	/* Compilers number them from 1. */
	if (code - 1 < table->codes.len && *(const uint64_t *)table_key(&table->codes, code - 1) == code)
		return table_value(&table->codes, code - 1);
	return table_get(&table->codes, &code);
}
