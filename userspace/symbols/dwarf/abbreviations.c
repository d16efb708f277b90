#include "symbols/dwarf/abbreviations.h"

#include "symbols/dwarf/value.h"

#include <dwarf.h>

/* Room for one abbreviation. The longest that compilers write have about 20 attributes of 2 or 3 bytes. */
#define ABBREVIATION_MAX 1024

static void read_attributes(struct dw_abbreviations *table, struct cursor *cursor, struct dw_abbreviation *abbreviation)
{
	for (;;) {
		struct dw_attribute attribute = { .name = (uint32_t)cursor_uleb(cursor) };

		attribute.form = (uint32_t)cursor_uleb(cursor);
		if (!attribute.name)
			return;
		if (attribute.form == DW_FORM_implicit_const)
			attribute.constant = cursor_sleb(cursor);
		vec_push(&table->attributes, attribute);
		int size = dw_value_usual_size(attribute.form);
		abbreviation->usual_size =
			size < 0 || abbreviation->usual_size < 0 ? -1 : abbreviation->usual_size + size;
		abbreviation->has_code |= attribute.name == DW_AT_high_pc || attribute.name == DW_AT_ranges;
		abbreviation->count++;
	}
}

static bool read_table(struct dw_image *image, struct dw_abbreviations *table, uint64_t offset)
{
	while (offset != image->sections[DW_ABBREV].size) {
		struct cursor cursor = section_read(&image->sections[DW_ABBREV], offset, ABBREVIATION_MAX);
		struct dw_abbreviation abbreviation = { .first = (uint32_t)table->attributes.len };
		uint64_t code = cursor_uleb(&cursor);

		if (!code)
			return !cursor.failed;
		abbreviation.tag = (uint32_t)cursor_uleb(&cursor);
		abbreviation.has_children = cursor_u8(&cursor);
		read_attributes(table, &cursor, &abbreviation);
		if (cursor.failed || !abbreviation.tag || !dw_image_spend(image, cursor.at))
			return false;
		*(struct dw_abbreviation *)table_put(&table->codes, &code, NULL) = abbreviation;
		offset += cursor.at;
	}
	return true;
}

const struct dw_abbreviations *dw_abbreviations_at(struct dw_image *image, uint64_t offset)
{
	struct dw_abbreviations **slot = table_put(&image->abbreviations, &offset, NULL);

	if (*slot)
		return *slot;
	struct dw_abbreviations *table = mem_alloc(sizeof(*table));
	*slot = table;
	table->codes = TABLE(uint64_t, struct dw_abbreviation);
	if (!read_table(image, table, offset))
		dw_image_fault(image);
	image->decoded_bytes += 48 * table->codes.capacity + sizeof(struct dw_attribute) * table->attributes.capacity;
	return table;
}

void dw_abbreviations_release(struct dw_image *image)
{
	for (size_t i = 0; i < image->abbreviations.len; i++) {
		struct dw_abbreviations *table = *(struct dw_abbreviations **)table_value(&image->abbreviations, i);

		table_deinit(&table->codes);
		vec_free(&table->attributes);
		free(table);
	}
	table_deinit(&image->abbreviations);
}
