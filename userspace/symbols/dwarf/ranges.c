#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

/* A kind and two numbers of the greatest length. */
#define ITEM_MAX 24

struct list {
	const struct dw_format *format;
	uint64_t base, value;
	struct span_vec *spans;
};

static void add_range(const struct list *list, uint64_t start, uint64_t end)
{
	if (dw_image_has_code(list->format->image, start, end))
		vec_push(list->spans, { start, end - start, list->value });
}

/* These two read one item, and return false at the end of the list. This one is for DWARF 2 to 4. */
static bool read_pair(struct list *list, struct cursor *cursor)
{
	size_t size = list->format->address_size;
	uint64_t start = cursor_uint(cursor, size);
	uint64_t end = cursor_uint(cursor, size);

	if (start == (size == 8 ? UINT64_MAX : UINT32_MAX))
		list->base = end;
	else
		add_range(list, list->base + start, list->base + end);
	return start || end;
}

static uint64_t read_address(const struct list *list, struct cursor *cursor, bool is_index)
{
	return dw_value_address(list->format,
				dw_value_read(list->format, cursor, is_index ? DW_FORM_addrx : DW_FORM_addr));
}

static bool read_item(struct list *list, struct cursor *cursor)
{
	uint8_t kind = cursor_u8(cursor);
	uint64_t start;

	switch (kind) {
	case DW_RLE_end_of_list:
		return false;
	case DW_RLE_base_address:
	case DW_RLE_base_addressx:
		list->base = read_address(list, cursor, kind == DW_RLE_base_addressx);
		return true;
	case DW_RLE_start_end:
	case DW_RLE_startx_endx:
		start = read_address(list, cursor, kind == DW_RLE_startx_endx);
		add_range(list, start, read_address(list, cursor, kind == DW_RLE_startx_endx));
		return true;
	case DW_RLE_start_length:
	case DW_RLE_startx_length:
		start = read_address(list, cursor, kind == DW_RLE_startx_length);
		add_range(list, start, start + cursor_uleb(cursor));
		return true;
	case DW_RLE_offset_pair:
		start = list->base + cursor_uleb(cursor);
		add_range(list, start, list->base + cursor_uleb(cursor));
		return true;
	default:
		cursor_fail(cursor);
		return false;
	}
}

static void read_list(struct list *list, struct dw_value where)
{
	const struct dw_format *format = list->format;
	struct section *section = format->version >= 5 ? &format->image->sections[DW_RNGLISTS]
						       : &format->image->program->sections[DW_RANGES];
	uint64_t offset = format->ranges_start + where.number;

	if (where.form == DW_FORM_rnglistx)
		offset = format->ranges_base + dw_value_indexed(format->image, DW_RNGLISTS, format->ranges_base,
								where.number, format->offset_size);
	for (bool more = true; more && dw_image_spend(format->image, 4);) {
		struct cursor cursor = section_read(section, offset, ITEM_MAX);

		more = format->version >= 5 ? read_item(list, &cursor) : read_pair(list, &cursor);
		offset += cursor.at;
		if (cursor.failed)
			dw_image_fault(format->image);
	}
}

void dw_ranges_of_entry(struct dw_unit *unit, const struct dw_entry *entry, uint64_t value, struct span_vec *spans)
{
	struct list list = { &unit->format, unit->base_address, value, spans };
	struct dw_value ranges = dw_entry_get(entry, DW_FIELD_RANGES);
	struct dw_value high = dw_entry_get(entry, DW_FIELD_HIGH);

	if (ranges.form) {
		read_list(&list, ranges);
	} else if (high.form) {
		uint64_t start = dw_value_address(&unit->format, dw_entry_get(entry, DW_FIELD_LOW));

		add_range(&list, start,
			  dw_value_is_address(high) ? dw_value_address(&unit->format, high) : start + high.number);
	}
}

static bool read_index_set(struct dw_image *image, uint64_t offset, struct dw_extent extent, struct span_vec *spans)
{
	struct cursor cursor = section_read(&image->sections[DW_ARANGES], offset, extent.end - offset);
	struct dw_format format = { .image = image };
	struct list list = { .format = &format, .spans = spans };

	cursor_seek(&cursor, extent.start - offset + sizeof(uint16_t));
	list.value = cursor_uint(&cursor, extent.offset_size);
	size_t size = cursor_u8(&cursor);
	if (cursor_u8(&cursor) != 0 || (size != 4 && size != 8))
		return false;
	cursor_seek(&cursor, (cursor.at + 2 * size - 1) & ~(2 * size - 1));
	while (cursor_left(&cursor) >= 2 * size) {
		uint64_t start = cursor_uint(&cursor, size);

		add_range(&list, start, start + cursor_uint(&cursor, size));
	}
	return true;
}

void dw_ranges_of_index(struct dw_image *image, struct span_vec *spans)
{
	struct dw_extent extent;

	for (uint64_t offset = 0; offset < image->sections[DW_ARANGES].size; offset = extent.end) {
		if (!dw_image_extent(image, DW_ARANGES, offset, &extent))
			return;
		if (extent.end > extent.start && !read_index_set(image, offset, extent, spans))
			dw_image_fault(image);
	}
}
