#include "symbols/dwarf/value.h"

#include <dwarf.h>

/* The forms of DWARF 5 whose size never varies. */
static const uint8_t fixed_sizes[] = {
	[DW_FORM_data1] = 1,  [DW_FORM_ref1] = 1,  [DW_FORM_flag] = 1,	[DW_FORM_strx1] = 1,	[DW_FORM_addrx1] = 1,
	[DW_FORM_data2] = 2,  [DW_FORM_ref2] = 2,  [DW_FORM_strx2] = 2, [DW_FORM_addrx2] = 2,	[DW_FORM_strx3] = 3,
	[DW_FORM_addrx3] = 3, [DW_FORM_data4] = 4, [DW_FORM_ref4] = 4,	[DW_FORM_ref_sup4] = 4, [DW_FORM_strx4] = 4,
	[DW_FORM_addrx4] = 4, [DW_FORM_data8] = 8, [DW_FORM_ref8] = 8,	[DW_FORM_ref_sig8] = 8, [DW_FORM_ref_sup8] = 8,
};

static uint64_t skip(struct cursor *cursor, uint64_t size)
{
	cursor_take(cursor, size);
	return 0;
}

static uint64_t read_number(const struct dw_format *format, struct cursor *cursor, uint32_t form)
{
	switch (form < ARRAY_LEN(fixed_sizes) ? fixed_sizes[form] : 0) {
	case 0:
		break;
	case 1:
		return cursor_u8(cursor);
	case 4:
		return cursor_u32(cursor);
	default:
		return cursor_uint(cursor, fixed_sizes[form]);
	}
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 1;
	case DW_FORM_addr:
		return cursor_uint(cursor, format->address_size);
	case DW_FORM_ref_addr:
		return cursor_uint(cursor, format->version == 2 ? format->address_size : format->offset_size);
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return format->offset_size == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
	case DW_FORM_sdata:
		return (uint64_t)cursor_sleb(cursor);
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor_uleb(cursor);
	case DW_FORM_data16:
		return skip(cursor, 16);
	case DW_FORM_block1:
		return skip(cursor, cursor_u8(cursor));
	case DW_FORM_block2:
		return skip(cursor, cursor_u16(cursor));
	case DW_FORM_block4:
		return skip(cursor, cursor_u32(cursor));
	case DW_FORM_block:
	case DW_FORM_exprloc:
		return skip(cursor, cursor_uleb(cursor));
	default:
		cursor_fail(cursor);
		return 0;
	}
}

struct dw_value dw_value_read(const struct dw_format *format, struct cursor *cursor, uint32_t form)
{
	if (form == DW_FORM_indirect)
		form = (uint32_t)cursor_uleb(cursor);
	if (form == DW_FORM_string)
		return (struct dw_value){ form, 0, cursor_string(cursor) };
	return (struct dw_value){ form, read_number(format, cursor, form) };
}

int dw_value_usual_size(uint32_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return 4;
	case DW_FORM_addr:
		return 8;
	default:
		return form < ARRAY_LEN(fixed_sizes) && fixed_sizes[form] ? fixed_sizes[form] : -1;
	}
}

uint64_t dw_value_indexed(struct dw_image *image, enum dw_section section, uint64_t base, uint64_t index, size_t size)
{
	struct cursor cursor = section_read(&image->sections[section], base + index * size, size);
	uint64_t number = cursor_uint(&cursor, size);

	if (cursor.failed)
		dw_image_fault(image);
	return number;
}

static const char *string_at(struct dw_image *image, enum dw_section section, uint64_t offset)
{
	const char *text = section_string(&image->sections[section], offset);

	if (!text)
		dw_image_fault(image);
	return text;
}

const char *dw_value_string(const struct dw_format *format, struct dw_value value)
{
	struct dw_image *image = format->image;

	switch (value.form) {
	case DW_FORM_strp:
		return string_at(image, DW_STR, value.number);
	case DW_FORM_line_strp:
		return string_at(image, DW_LINE_STR, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return image->shared ? string_at(image->shared, DW_STR, value.number) : NULL;
	case DW_FORM_GNU_str_index:
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
		return string_at(image, DW_STR,
				 dw_value_indexed(image, DW_STR_OFFSETS, format->strings_base, value.number,
						  format->offset_size));
	default:
		return value.text && strnlen(value.text, SECTION_STRING_MAX) < SECTION_STRING_MAX ? value.text : NULL;
	}
}

bool dw_value_is_address(struct dw_value value)
{
	return value.form == DW_FORM_addr || value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
	       (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
}

uint64_t dw_value_address(const struct dw_format *format, struct dw_value value)
{
	if (value.form == DW_FORM_addr || !dw_value_is_address(value))
		return value.number;
	return dw_value_indexed(format->image->program, DW_ADDR, format->addresses_base, value.number,
				format->address_size);
}
