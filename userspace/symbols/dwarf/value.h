/* The values of attributes, in each of DWARF's forms. */
#pragma once

#include "symbols/dwarf/image.h"

/* What a unit's values depend on. */
struct dw_format {
	struct dw_image *image;
	uint8_t version, offset_size, address_size;
	uint64_t addresses_base, strings_base, ranges_base;
	uint64_t ranges_start; /* what a split unit's offsets of range lists count from */
};

/* As it is in the file: the form says whether the number is a constant, an index or an offset. */
struct dw_value {
	uint32_t form; /* 0 if the attribute is absent */
	uint64_t number;
	const char *text; /* for DW_FORM_string */
};

/* An unknown form fails the cursor, because its size is unknown too. */
struct dw_value dw_value_read(const struct dw_format *format, struct cursor *cursor, uint32_t form);
/* The bytes that a value takes with 4-byte offsets and 8-byte addresses, or -1 if that varies. */
int dw_value_usual_size(uint32_t form);
/* NULL if it is absent or not a string. */
const char *dw_value_string(const struct dw_format *format, struct dw_value value);
bool dw_value_is_address(struct dw_value value);
uint64_t dw_value_address(const struct dw_format *format, struct dw_value value);
/* Item `index` of an array of `size`-byte numbers. */
uint64_t dw_value_indexed(struct dw_image *image, enum dw_section section, uint64_t base, uint64_t index, size_t size);
