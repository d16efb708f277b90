/* The units of .debug_info and the entries in them. Units belong to their image. */
#pragma once

#include "symbols/dwarf/abbreviations.h"
#include "symbols/dwarf/value.h"

/* The attributes that names, lines and ranges come from. */
enum dw_field {
	DW_FIELD_OTHER,
	DW_FIELD_NAME,
	DW_FIELD_LINKAGE_NAME,
	DW_FIELD_ORIGIN, /* the entry that this one is an instance or the definition of */
	DW_FIELD_LOW,
	DW_FIELD_HIGH,
	DW_FIELD_RANGES,
	DW_FIELD_DECL_FILE,
	DW_FIELD_DECL_LINE,
	DW_FIELD_CALL_FILE,
	DW_FIELD_CALL_LINE,
	DW_FIELD_LINES,
	DW_FIELD_FOLDER,
	DW_FIELD_ADDRESSES_BASE,
	DW_FIELD_STRINGS_BASE,
	DW_FIELD_RANGES_BASE,
	DW_FIELD_SPLIT_NAME,
	DW_FIELD_SPLIT_ID,
	DW_FIELD_SPLIT_RANGES,
	DW_FIELD_COUNT,
};

struct dw_entry {
	uint64_t offset, next; /* `next` is that of its first child, if it has children */
	uint32_t tag; /* 0 ends a list of children */
	bool has_children;
	uint32_t present; /* a bit for each field */
	struct dw_value fields[DW_FIELD_COUNT];
};

struct dw_unit {
	struct dw_format format;
	uint64_t start, root, end; /* offsets in .debug_info */
	const struct dw_abbreviations *abbreviations;
	uint64_t base_address;
	bool has_lines;
	uint64_t lines_offset;
	uint32_t folder; /* where it was compiled, in the image's paths */
	/* With split DWARF the program has a skeleton, with the lines, and another file has the unit with the entries.
	 */
	uint64_t split_id, split_ranges;
	uint32_t split_name; /* in a skeleton: that file, in the image's paths */
	bool has_sought_split;
	struct dw_unit *split, *skeleton;
	/* Filled on demand by their own modules. */
	struct dw_scopes *scopes;
	struct dw_files *files;
	struct dw_lines *lines;
};

/* Where one unit's share of each section starts. A .dwp file puts those of many .dwo files end to end. */
struct dw_shares {
	uint64_t start[DW_SECTION_COUNT];
};

/* The unit that starts at `offset`. NULL after a fault, and for a unit that cannot describe code. */
struct dw_unit *dw_unit_at(struct dw_image *image, uint64_t offset);
/* The same in a split image. NULL unless it is the one that `skeleton` stands for. */
struct dw_unit *dw_unit_split_at(struct dw_image *image, const struct dw_shares *shares, struct dw_unit *skeleton);
/* Finds the start of unit number `index`. False past the last. */
bool dw_unit_start(struct dw_image *image, size_t index, uint64_t *offset);
/* Its strings are valid until the image's sections are shed. */
MUST_USE bool dw_unit_read(struct dw_unit *unit, uint64_t offset, struct dw_entry *entry);
/* Follows a reference, perhaps into another unit or file, which it returns. NULL if it leads nowhere. */
struct dw_unit *dw_unit_follow(struct dw_unit *unit, struct dw_value reference, struct dw_entry *entry);

static inline struct dw_value dw_entry_get(const struct dw_entry *entry, enum dw_field field)
{
	return entry->present & (1U << field) ? entry->fields[field] : (struct dw_value){ 0 };
}
