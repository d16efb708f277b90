#include "symbols/dwarf/split.h"

#include <dwarf.h>

/* An index has a header, a hash table of IDs, the row for each of its slots, and then a table of offsets whose first
 * row says which section each column is for. */
#define INDEX_HEADER_SIZE 16
#define COLUMNS_MAX 16

static uint64_t index_item(struct dw_image *image, uint64_t table, uint64_t index, size_t size)
{
	return dw_value_indexed(image, DW_CU_INDEX, table, index, size);
}

/* Rows count from 1. */
static uint64_t find_row(struct dw_image *image, uint64_t slots, uint64_t id)
{
	uint64_t slot = id;

	for (uint64_t tries = 0; tries < slots && dw_image_spend(image, 1); tries++, slot += id >> 32 | 1) {
		uint64_t row = index_item(image, INDEX_HEADER_SIZE + 8 * slots, slot & (slots - 1), 4);

		if (!row || index_item(image, INDEX_HEADER_SIZE, slot & (slots - 1), 8) == id)
			return row;
	}
	return 0;
}

static bool read_shares(struct dw_image *image, uint64_t id, struct dw_shares *shares)
{
	uint64_t version = index_item(image, 0, 0, 2);
	uint64_t columns = index_item(image, 0, 1, 4);
	uint64_t slots = index_item(image, 0, 3, 4);
	uint64_t offsets = INDEX_HEADER_SIZE + 12 * slots;

	if ((version != 2 && version != 5) || columns > COLUMNS_MAX)
		return dw_image_fault(image);
	uint64_t row = find_row(image, slots, id);
	for (uint64_t column = 0; row && column < columns; column++) {
		uint64_t kind = index_item(image, offsets, column, 4);
		uint64_t start = index_item(image, offsets, row * columns + column, 4);

		if (kind == DW_SECT_INFO)
			shares->start[DW_INFO] = start;
		else if (kind == DW_SECT_ABBREV)
			shares->start[DW_ABBREV] = start;
		else if (kind == DW_SECT_STR_OFFSETS)
			shares->start[DW_STR_OFFSETS] = start;
		else if (kind == DW_SECT_RNGLISTS && version == 5)
			shares->start[DW_RNGLISTS] = start;
	}
	return row && !image->failed;
}

struct dw_unit *dw_split_find(struct dw_image *image, struct dw_unit *skeleton)
{
	struct dw_shares shares = { 0 };
	struct dw_unit *unit = NULL;

	dw_image_allow_steps(image);
	if (image->failed)
		return NULL;
	if (dw_split_is_package(image))
		return read_shares(image, skeleton->split_id, &shares) ? dw_unit_split_at(image, &shares, skeleton)
								       : NULL;
	for (size_t i = 0; !unit && dw_unit_start(image, i, &shares.start[DW_INFO]); i++)
		unit = dw_unit_split_at(image, &shares, skeleton);
	return unit;
}
