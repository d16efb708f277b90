#include "symbols/dwarf/scopes.h"

#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

#define NESTING_MAX 4096
#define SCAN_SIZE (64 << 10)
#define NO_CALL UINT32_MAX
#define OTHER_FUNCTION (UINT32_MAX - 1)

struct inlined_call {
	uint64_t entry;
	uint32_t parent; /* or NO_CALL, if it is made by the function itself */
};

struct slice {
	size_t first, end;
};

struct dw_scopes {
	struct span_vec functions; /* sorted; the value is the offset of the entry */
	/* The calls within a function are decoded when a sample first lands in it. */
	struct table decoded; /* from the offset of a function to its slice of `call_ranges` */
	struct span_vec call_ranges; /* parents before their children; the value is an index into `calls` */
	struct VEC(struct inlined_call) calls;
};

static size_t memory_of(const struct dw_scopes *scopes)
{
	return spans_memory(&scopes->functions) + spans_memory(&scopes->call_ranges) + 40 * scopes->decoded.capacity +
	       sizeof(struct inlined_call) * scopes->calls.capacity;
}

/* Passes over the entries of a stretch, and returns the offset of the first that is not wholly in it. Nearly all of a
 * unit is types and variables, so this decodes no more than it must. */
static uint64_t scan(struct dw_unit *unit, uint64_t start, struct cursor cursor, struct u64_vec *functions)
{
	const struct dw_abbreviations *table = unit->abbreviations;
	bool is_usual = unit->format.offset_size == 4 && unit->format.address_size == 8;
	size_t done = 0;

	for (; cursor_left(&cursor); done = cursor.at) {
		uint64_t code = cursor.data[done] < 0x80 ? cursor.data[cursor.at++] : cursor_uleb(&cursor);
		const struct dw_abbreviation *abbreviation = code ? dw_abbreviations_find(table, code) : NULL;

		if (!code && !cursor.failed)
			continue;
		if (!abbreviation)
			break;
		if (is_usual && abbreviation->usual_size >= 0)
			cursor_take(&cursor, (uint64_t)abbreviation->usual_size);
		else if (dw_image_spend(unit->format.image, abbreviation->count))
			for (uint32_t i = 0; i < abbreviation->count; i++)
				dw_value_read(&unit->format, &cursor,
					      table->attributes.items[abbreviation->first + i].form);
		if (cursor.failed || unit->format.image->failed)
			break;
		if (abbreviation->has_code && abbreviation->tag == DW_TAG_subprogram)
			vec_push(functions, start + done);
	}
	return start + done;
}

static void list_functions(struct dw_unit *unit, struct u64_vec *functions)
{
	struct section *info = &unit->format.image->sections[DW_INFO];
	AUTO_FREE uint8_t *buffer = mem_resize(NULL, SCAN_SIZE, 1);
	struct dw_entry entry;

	for (uint64_t at = unit->root, next; at < unit->end; at = next) {
		uint64_t size = unit->end - at < SCAN_SIZE ? unit->end - at : SCAN_SIZE;

		next = scan(unit, at, section_peek(info, at, size, buffer), functions);
		if (next != at)
			continue;
		/* The entry is huge, or damaged. */
		if (!dw_unit_read(unit, at, &entry))
			return;
		if (entry.tag == DW_TAG_subprogram)
			vec_push(functions, at);
		next = entry.next;
	}
}

/* Functions lie at any depth: in namespaces, in classes, and in other functions. */
static struct dw_scopes *index_functions(struct dw_unit *unit)
{
	struct dw_scopes *scopes = mem_alloc(sizeof(*scopes));
	AUTO_VEC struct u64_vec functions = { 0 };
	struct dw_entry entry;

	scopes->decoded = TABLE(uint64_t, struct slice);
	list_functions(unit, &functions);
	vec_each (function, &functions)
		if (dw_unit_read(unit, *function, &entry))
			dw_ranges_of_entry(unit, &entry, *function, &scopes->functions);
	spans_sort(&scopes->functions);
	unit->format.image->decoded_bytes += memory_of(scopes);
	return scopes;
}

static uint32_t add_call(struct dw_unit *unit, const struct dw_entry *entry, uint32_t parent)
{
	struct dw_scopes *scopes = unit->scopes;
	uint32_t call = (uint32_t)scopes->calls.len;

	vec_push(&scopes->calls, { entry->offset, parent });
	dw_ranges_of_entry(unit, entry, call, &scopes->call_ranges);
	return call;
}

static void decode_calls(struct dw_unit *unit, uint64_t function)
{
	AUTO_VEC struct u32_vec open = { 0 }; /* for each entry that we are inside, the call that it belongs to */
	struct dw_entry entry;

	if (!dw_unit_read(unit, function, &entry) || !entry.has_children)
		return;
	vec_push(&open, NO_CALL);
	while (open.len && entry.next < unit->end && dw_unit_read(unit, entry.next, &entry)) {
		uint32_t call = vec_last(&open);

		if (!entry.tag)
			open.len--;
		else if (entry.tag == DW_TAG_subprogram)
			call = OTHER_FUNCTION;
		else if (entry.tag == DW_TAG_inlined_subroutine && call != OTHER_FUNCTION)
			call = add_call(unit, &entry, call);
		if (entry.has_children)
			vec_push(&open, call);
		if (open.len > NESTING_MAX)
			dw_image_fault(unit->format.image);
	}
}

static struct slice calls_of(struct dw_unit *unit, uint64_t function)
{
	struct dw_scopes *scopes = unit->scopes;
	size_t before = memory_of(scopes);
	bool added;
	struct slice *slice = table_put(&scopes->decoded, &function, &added);

	if (added) {
		slice->first = scopes->call_ranges.len;
		decode_calls(unit, function);
		slice->end = scopes->call_ranges.len;
		unit->format.image->decoded_bytes += memory_of(scopes) - before;
	}
	return *slice;
}

size_t dw_scopes_find(struct dw_unit *unit, uint64_t address, size_t twin, struct u64_vec *entries)
{
	if (!unit->scopes)
		unit->scopes = index_functions(unit);
	const struct dw_scopes *scopes = unit->scopes;
	const struct span *function = spans_find(&scopes->functions, address);
	size_t twins = spans_count_equal(&scopes->functions, function);
	if (twin >= twins)
		return 0;
	function += twin;
	struct slice slice = calls_of(unit, function->value);
	uint32_t call = NO_CALL;
	for (size_t i = slice.end; i-- > slice.first && call == NO_CALL;) {
		const struct span *range = &scopes->call_ranges.items[i];

		if (address - range->start < range->size)
			call = (uint32_t)range->value;
	}
	for (; call != NO_CALL; call = scopes->calls.items[call].parent)
		vec_push(entries, scopes->calls.items[call].entry);
	vec_push(entries, function->value);
	return twins;
}

void dw_scopes_destroy(struct dw_scopes *scopes)
{
	if (!scopes)
		return;
	vec_free(&scopes->functions);
	table_deinit(&scopes->decoded);
	vec_free(&scopes->call_ranges);
	vec_free(&scopes->calls);
	free(scopes);
}
