#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#define HEADER_MAX 64
/* Enough for nearly every entry. */
#define ENTRY_WINDOW 512

static const uint8_t standard_fields[] = {
	[DW_AT_name] = DW_FIELD_NAME,
	[DW_AT_linkage_name] = DW_FIELD_LINKAGE_NAME,
	[DW_AT_abstract_origin] = DW_FIELD_ORIGIN,
	[DW_AT_specification] = DW_FIELD_ORIGIN,
	[DW_AT_low_pc] = DW_FIELD_LOW,
	[DW_AT_high_pc] = DW_FIELD_HIGH,
	[DW_AT_ranges] = DW_FIELD_RANGES,
	[DW_AT_decl_file] = DW_FIELD_DECL_FILE,
	[DW_AT_decl_line] = DW_FIELD_DECL_LINE,
	[DW_AT_call_file] = DW_FIELD_CALL_FILE,
	[DW_AT_call_line] = DW_FIELD_CALL_LINE,
	[DW_AT_stmt_list] = DW_FIELD_LINES,
	[DW_AT_comp_dir] = DW_FIELD_FOLDER,
	[DW_AT_addr_base] = DW_FIELD_ADDRESSES_BASE,
	[DW_AT_str_offsets_base] = DW_FIELD_STRINGS_BASE,
	[DW_AT_rnglists_base] = DW_FIELD_RANGES_BASE,
	[DW_AT_dwo_name] = DW_FIELD_SPLIT_NAME,
};

static enum dw_field field_of(uint32_t attribute)
{
	if (attribute < ARRAY_LEN(standard_fields))
		return standard_fields[attribute];
	switch (attribute) {
	case DW_AT_MIPS_linkage_name:
		return DW_FIELD_LINKAGE_NAME;
	case DW_AT_GNU_addr_base:
		return DW_FIELD_ADDRESSES_BASE;
	case DW_AT_GNU_dwo_name:
		return DW_FIELD_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return DW_FIELD_SPLIT_ID;
	case DW_AT_GNU_ranges_base:
		return DW_FIELD_SPLIT_RANGES;
	default:
		return DW_FIELD_OTHER;
	}
}

static bool decode(struct dw_unit *unit, struct cursor *cursor, struct dw_entry *entry)
{
	uint64_t code = cursor_uleb(cursor);
	const struct dw_abbreviation *abbreviation = code ? dw_abbreviations_find(unit->abbreviations, code) : NULL;

	entry->present = 0;
	entry->tag = abbreviation ? abbreviation->tag : 0;
	entry->has_children = abbreviation && abbreviation->has_children;
	if (!abbreviation)
		return !code && !cursor->failed;
	for (uint32_t i = 0; i < abbreviation->count; i++) {
		const struct dw_attribute *attribute = &unit->abbreviations->attributes.items[abbreviation->first + i];
		enum dw_field field = field_of(attribute->name);

		entry->fields[field] = dw_value_read(&unit->format, cursor, attribute->form);
		if (attribute->form == DW_FORM_implicit_const)
			entry->fields[field].number = (uint64_t)attribute->constant;
		entry->present |= 1U << field;
	}
	return !cursor->failed && dw_image_spend(unit->format.image, abbreviation->count);
}

bool dw_unit_read(struct dw_unit *unit, uint64_t offset, struct dw_entry *entry)
{
	struct dw_image *image = unit->format.image;

	if (offset < unit->root || offset >= unit->end)
		return dw_image_fault(image);
	for (uint64_t window = ENTRY_WINDOW;; window *= 16) {
		uint64_t size = window < unit->end - offset ? window : unit->end - offset;
		struct cursor cursor = section_read(&image->sections[DW_INFO], offset, size);

		if (decode(unit, &cursor, entry)) {
			entry->offset = offset;
			entry->next = offset + cursor.at;
			return dw_image_spend(image, cursor.at);
		}
		if (size < window || !cursor.data)
			return dw_image_fault(image);
	}
}

static bool read_header(struct dw_unit *unit, uint64_t abbreviations_start)
{
	struct dw_format *format = &unit->format;
	struct dw_extent extent;
	uint8_t type = DW_UT_compile;

	/* Linkers pad with zeros, which read as empty units. */
	if (!dw_image_extent(format->image, DW_INFO, unit->start, &extent) || extent.start == extent.end)
		return false;
	struct cursor cursor = section_read(&format->image->sections[DW_INFO], extent.start, HEADER_MAX);
	uint16_t version = cursor_u16(&cursor);
	if (version >= 5) {
		type = cursor_u8(&cursor);
		format->address_size = cursor_u8(&cursor);
	}
	uint64_t abbreviations = cursor_uint(&cursor, extent.offset_size);
	if (version < 5)
		format->address_size = cursor_u8(&cursor);
	bool has_id = type == DW_UT_skeleton || type == DW_UT_split_compile;
	unit->split_id = has_id ? cursor_u64(&cursor) : 0;
	if (cursor.failed || version < 2 || version > 5 || (format->address_size != 4 && format->address_size != 8))
		return dw_image_fault(format->image);
	if (type != DW_UT_compile && type != DW_UT_partial && !has_id)
		return false;
	format->version = (uint8_t)version;
	format->offset_size = extent.offset_size;
	unit->root = extent.start + cursor.at;
	unit->end = extent.end;
	unit->abbreviations = dw_abbreviations_at(format->image, abbreviations_start + abbreviations);
	return true;
}

static bool read_root(struct dw_unit *unit)
{
	struct dw_format *format = &unit->format;
	struct dw_entry root = { 0 };

	if (!dw_unit_read(unit, unit->root, &root))
		return false;
	format->addresses_base = dw_entry_get(&root, DW_FIELD_ADDRESSES_BASE).number;
	format->strings_base = dw_entry_get(&root, DW_FIELD_STRINGS_BASE).number;
	format->ranges_base = dw_entry_get(&root, DW_FIELD_RANGES_BASE).number;
	unit->base_address = dw_value_address(format, dw_entry_get(&root, DW_FIELD_LOW));
	unit->has_lines = dw_entry_get(&root, DW_FIELD_LINES).form;
	unit->lines_offset = dw_entry_get(&root, DW_FIELD_LINES).number;
	unit->folder = interner_add_string(&format->image->paths,
					   dw_value_string(format, dw_entry_get(&root, DW_FIELD_FOLDER)));
	unit->split_name = interner_add_string(&format->image->paths,
					       dw_value_string(format, dw_entry_get(&root, DW_FIELD_SPLIT_NAME)));
	unit->split_id |= dw_entry_get(&root, DW_FIELD_SPLIT_ID).number;
	unit->split_ranges = dw_entry_get(&root, DW_FIELD_SPLIT_RANGES).number;
	return true;
}

static struct dw_unit *keep(const struct dw_unit *unit)
{
	struct dw_unit **slot = table_put(&unit->format.image->units, &unit->start, NULL);

	*slot = mem_copy(unit, sizeof(*unit));
	unit->format.image->decoded_bytes += 2 * sizeof(*unit);
	return *slot;
}

struct dw_unit *dw_unit_at(struct dw_image *image, uint64_t offset)
{
	struct dw_unit **known = table_get(&image->units, &offset);
	struct dw_unit unit = { .format.image = image, .start = offset };

	if (known)
		return *known;
	return read_header(&unit, 0) && read_root(&unit) ? keep(&unit) : NULL;
}

struct dw_unit *dw_unit_split_at(struct dw_image *image, const struct dw_shares *shares, struct dw_unit *skeleton)
{
	struct dw_unit unit = { .format.image = image, .start = shares->start[DW_INFO], .skeleton = skeleton };
	struct dw_format *format = &unit.format;
	struct dw_entry root = { 0 };

	if (table_get(&image->units, &unit.start) || !read_header(&unit, shares->start[DW_ABBREV]) ||
	    !dw_unit_read(&unit, unit.root, &root) ||
	    (unit.split_id | dw_entry_get(&root, DW_FIELD_SPLIT_ID).number) != skeleton->split_id)
		return NULL;
	/* In DWARF 5, each table of offsets follows a header: a length, and 4 or 8 more bytes. */
	uint64_t length_size = format->offset_size == 8 ? 12 : 4;
	bool has_headers = format->version >= 5;
	format->addresses_base = skeleton->format.addresses_base;
	format->strings_base = shares->start[DW_STR_OFFSETS] + (has_headers ? length_size + 4 : 0);
	format->ranges_start = has_headers ? shares->start[DW_RNGLISTS] : skeleton->split_ranges;
	format->ranges_base = format->ranges_start + length_size + 8;
	unit.base_address = skeleton->base_address;
	return keep(&unit);
}

static bool find_next_start(struct dw_image *image)
{
	uint64_t start = vec_last(&image->unit_starts);
	struct dw_extent extent;

	if (start >= image->sections[DW_INFO].size || !dw_image_extent(image, DW_INFO, start, &extent))
		return false;
	vec_push(&image->unit_starts, extent.end);
	return true;
}

bool dw_unit_start(struct dw_image *image, size_t index, uint64_t *offset)
{
	while (index + 1 >= image->unit_starts.len)
		if (!find_next_start(image))
			return false;
	*offset = image->unit_starts.items[index];
	return true;
}

static struct dw_unit *unit_around(struct dw_image *image, uint64_t offset)
{
	size_t low = 0;

	while (vec_last(&image->unit_starts) <= offset) {
		if (!find_next_start(image)) {
			dw_image_fault(image);
			return NULL;
		}
	}
	for (size_t high = image->unit_starts.len; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (image->unit_starts.items[middle] <= offset)
			low = middle;
		else
			high = middle;
	}
	return dw_unit_at(image, image->unit_starts.items[low]);
}

struct dw_unit *dw_unit_follow(struct dw_unit *unit, struct dw_value reference, struct dw_entry *entry)
{
	struct dw_image *image = unit->format.image;
	uint64_t offset = reference.number;

	switch (reference.form) {
	case DW_FORM_ref1:
	case DW_FORM_ref2:
	case DW_FORM_ref4:
	case DW_FORM_ref8:
	case DW_FORM_ref_udata:
		offset += unit->start;
		break;
	case DW_FORM_ref_addr:
		unit = unit->skeleton ? NULL : unit_around(image, offset);
		break;
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		unit = image->shared ? unit_around(image->shared, offset) : NULL;
		break;
	default:
		return NULL;
	}
	return unit && dw_unit_read(unit, offset, entry) ? unit : NULL;
}
