#include "runtimes/go/table.h"

#include "runtimes/go/module.h"

#include <sys/param.h>

enum { FLAG_WRITES_SP = 2, FLAG_ASSEMBLY = 4 };
enum { VALUES_INLINE_INDEX = 2, DATA_INLINE_TREE = 3 };

/* Of the functions with inlined calls, this many must make sense for an address to be that of their data. */
#define CHECKED_TREES 32
#define ABSENT UINT32_MAX
#define MAX_INLINE_DEPTH 128
/* Nothing gives the size of the last tree of inlined calls. */
#define LAST_TREE_ROOM (1U << 20)
/* Generic instances have long names, but a look-up must not cost the size of the table. */
#define MAX_STRING (64U << 10)

struct go_table {
	struct go_module module;
	uint32_t text_offset, text_size;
	struct elf_bytes function_data;
	bool lacks_inlined;
};

/* What is used of the runtime's struct _func. */
struct record {
	uint32_t start, end; /* from the start of the text */
	uint32_t name, sp_deltas, files, lines, unit, start_line, inline_indices, inline_tree;
	uint8_t flags;
};

static bool is_1_18(const struct go_table *table)
{
	return table->module.header.magic == GO_MAGIC_1_18;
}

static struct cursor bytes_at(const struct go_table *table, uint64_t at)
{
	struct cursor cursor = elf_bytes_cursor(&table->module.bytes);

	cursor_seek(&cursor, at);
	return cursor;
}

static uint32_t word_at(const struct go_table *table, uint64_t at)
{
	struct cursor cursor = bytes_at(table, at);

	return cursor_u32(&cursor);
}

/* "" unless a string of the list from `first` to `end` starts at `offset`. */
static const char *string_at(const struct go_table *table, uint64_t first, uint64_t end, uint32_t offset)
{
	const uint8_t *data = table->module.bytes.data;
	uint64_t at = first + offset;

	if (at >= end || (offset && data[at - 1]))
		return "";
	struct cursor cursor = cursor_over(data + at, MIN(end - at, MAX_STRING));

	return cursor_string(&cursor);
}

static const char *name_at(const struct go_table *table, uint32_t offset)
{
	return string_at(table, table->module.header.names, table->module.header.units, offset);
}

static uint32_t function_start(const struct go_table *table, size_t index)
{
	return word_at(table, table->module.header.functions + index * 8);
}

static bool read_record(const struct go_table *table, size_t index, struct record *record)
{
	uint64_t functions = table->module.header.functions;
	struct cursor cursor = bytes_at(table, functions + word_at(table, functions + index * 8 + 4));

	record->start = cursor_u32(&cursor);
	record->end = function_start(table, index + 1);
	record->name = cursor_u32(&cursor);
	cursor_take(&cursor, 8);
	record->sp_deltas = cursor_u32(&cursor);
	record->files = cursor_u32(&cursor);
	record->lines = cursor_u32(&cursor);
	uint64_t value_count = cursor_u32(&cursor);

	record->unit = cursor_u32(&cursor);
	record->start_line = is_1_18(table) ? 0 : cursor_u32(&cursor);
	cursor_u8(&cursor);
	record->flags = cursor_u8(&cursor);
	cursor_u8(&cursor);
	uint8_t data_count = cursor_u8(&cursor);
	uint64_t values = cursor.at, data = values + value_count * 4;

	record->inline_indices =
		value_count > VALUES_INLINE_INDEX ? word_at(table, values + VALUES_INLINE_INDEX * 4UL) : 0;
	record->inline_tree = data_count > DATA_INLINE_TREE ? word_at(table, data + DATA_INLINE_TREE * 4UL) : ABSENT;
	return !cursor.failed && record->start == function_start(table, index) && record->start < record->end &&
	       record->end <= table->text_size;
}

static struct cursor values_at(const struct go_table *table, uint32_t offset)
{
	return offset ? bytes_at(table, table->module.header.values + offset) : (struct cursor){ 0 };
}

bool go_values_next(struct go_values *values)
{
	uint32_t change = (uint32_t)cursor_uleb(&values->bytes);

	if (!change && values->end)
		return false;
	uint32_t size = (uint32_t)cursor_uleb(&values->bytes);

	values->value = (int32_t)((uint32_t)values->value + (-(change & 1) ^ (change >> 1)));
	values->start = values->end;
	values->end += (uint64_t)size * values->unit;
	return size;
}

/* -1 if there is none. */
static int32_t value_for(const struct go_table *table, uint32_t offset, uint32_t at)
{
	struct go_values values = GO_VALUES(values_at(table, offset), table->module.header.instruction_size);

	while (go_values_next(&values))
		if (at < values.end)
			return values.value;
	return -1;
}

void go_table_destroy(struct go_table *table)
{
	if (!table)
		return;
	elf_bytes_deinit(&table->module.bytes);
	elf_bytes_deinit(&table->function_data);
	free(table);
}

size_t go_table_size(const struct go_table *table)
{
	return sizeof(*table) + table->module.bytes.size + table->function_data.size;
}

bool go_table_lacks_inlined(const struct go_table *table)
{
	return table->lacks_inlined;
}

size_t go_table_count(const struct go_table *table)
{
	return table->module.header.function_count;
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *function)
{
	struct record record;

	if (!read_record(table, index, &record))
		return false;
	*function = (struct go_function){
		.name = name_at(table, record.name),
		.start = table->text_offset + record.start,
		.size = record.end - record.start,
		.is_assembly = record.flags & FLAG_ASSEMBLY,
		.writes_sp = record.flags & FLAG_WRITES_SP,
		.sp_deltas = values_at(table, record.sp_deltas),
	};
	return true;
}

static bool find_record(const struct go_table *table, uint64_t at, struct record *record)
{
	size_t low = 0, high = go_table_count(table);

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (function_start(table, middle) <= at)
			low = middle;
		else
			high = middle;
	}
	return read_record(table, low, record) && at >= record->start && at < record->end;
}

static struct own_frame frame_at(const struct go_table *table, const struct record *record, uint32_t at,
				 const char *name)
{
	const struct go_header *header = &table->module.header;
	int32_t file = value_for(table, record->files, at), line = value_for(table, record->lines, at);
	struct own_frame frame = { .name = name, .file = "", .line = (uint32_t)MAX(line, 0) };
	uint64_t entry = header->units + ((uint64_t)record->unit + (uint32_t)file) * 4;

	if (file >= 0 && entry < header->files)
		frame.file = string_at(table, header->files, header->values, word_at(table, entry));
	return frame;
}

/* The name of inlined call `index`, and an address that stands for the place of the call; or NULL. */
static const char *inlined_call(const struct go_table *table, const struct record *record, int32_t index, uint32_t *at,
				uint32_t *start_line)
{
	struct cursor cursor = elf_bytes_cursor(&table->function_data);
	uint64_t size = is_1_18(table) ? 20 : 16, name_field = is_1_18(table) ? 12 : 4;

	cursor_seek(&cursor, record->inline_tree + (uint64_t)index * size + name_field);
	const char *name = name_at(table, cursor_u32(&cursor));

	*at = cursor_u32(&cursor);
	*start_line = is_1_18(table) ? 0 : cursor_u32(&cursor);
	return !cursor.failed && *name && *at < record->end - record->start ? name : NULL;
}

/* Returns how many calls were inlined at `at`, and moves it to the outermost. A damaged tree counts as none. */
static size_t inlined_frames(const struct go_table *table, const struct record *record, uint32_t *at,
			     struct own_frame *frames)
{
	uint32_t inner = *at, outer, start_line;

	for (size_t count = 0; count < MAX_INLINE_DEPTH; count++, inner = outer) {
		int32_t index = value_for(table, record->inline_indices, inner);

		if (index < 0) {
			*at = inner;
			return count;
		}
		const char *name = inlined_call(table, record, index, &outer, &start_line);

		if (!name)
			break;
		frames[count] = frame_at(table, record, inner, name);
		frames[count].start_line = start_line;
	}
	return 0;
}

size_t go_table_frames(const struct go_table *table, uint64_t offset, struct own_frame *frames, size_t limit)
{
	struct own_frame found[MAX_INLINE_DEPTH + 1];
	struct record record;

	if (!limit || !find_record(table, offset - table->text_offset, &record))
		return 0;
	uint32_t at = (uint32_t)(offset - table->text_offset) - record.start;
	size_t count = inlined_frames(table, &record, &at, found);

	found[count] = frame_at(table, &record, at, name_at(table, record.name));
	found[count++].start_line = is_1_18(table) ? frame_at(table, &record, 0, "").line : record.start_line;
	limit = MIN(limit, count);
	memcpy(frames, found + count - limit, limit * sizeof(*frames));
	return limit;
}

/* The first call of a tree is made by the function itself, so the place of the call is not inlined code. */
static bool has_sound_trees(const struct go_table *table)
{
	struct record record;
	uint32_t at, line;

	for (size_t i = 0, checked = 0; i < go_table_count(table) && checked < CHECKED_TREES; i++) {
		if (!read_record(table, i, &record) || record.inline_tree == ABSENT)
			continue;
		if (!inlined_call(table, &record, 0, &at, &line) || value_for(table, record.inline_indices, at) >= 0)
			return false;
		checked++;
	}
	return true;
}

/* Go has moved the address of this data without changing the table's magic, so the data decide. */
static void read_function_data(struct go_table *table, struct elf_file *elf)
{
	uint64_t size = 0;
	struct record record;

	for (size_t i = 0; i < go_table_count(table); i++)
		if (read_record(table, i, &record) && record.inline_tree != ABSENT)
			size = MAX(size, (uint64_t)record.inline_tree + LAST_TREE_ROOM);
	for (size_t i = 0; size && i < ARRAY_LEN(table->module.function_data); i++) {
		table->function_data = elf_bytes_at(elf, table->module.function_data[i], size);
		if (has_sound_trees(table))
			return;
		elf_bytes_deinit(&table->function_data);
	}
	table->lacks_inlined = size;
}

struct go_table *go_table_read(struct elf_file *elf, bool with_inlined)
{
	AUTO(go_table) table = mem_alloc(sizeof(*table));

	if (!go_module_find(elf, &table->module))
		return NULL;
	table->text_size = function_start(table, go_table_count(table));
	if (!elf_file_code_offset(elf, table->module.text, table->text_size, &table->text_offset))
		return NULL;
	if (with_inlined)
		read_function_data(table, elf);
	return TAKE(table);
}
