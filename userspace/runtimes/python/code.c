#include "runtimes/python/code.h"

#include "base/cursor.h"
#include "base/memory.h"

enum { STATE_KIND = 7, STATE_COMPACT = 8, STATE_ASCII = 16, LONGEST_PLAUSIBLE_NAME = 1 << 24 };
/* The forms of an entry in a line table. Those below FORM_ONE_LINE stay on the line and have one byte more. */
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NONE = 15, NO_LINE = -128 };

struct reader {
	const struct python_layout *layout;
	const struct memory *memory;
	bool failed;
};

static uint64_t read_uint(struct reader *reader, uint64_t address, size_t size)
{
	uint64_t value = 0;

	if (!reader->failed && reader->memory->read(reader->memory->context, address, &value, size))
		return value;
	reader->failed = true;
	return 0;
}

static void append_utf8(struct byte_vec *text, uint32_t character)
{
	/* Python keeps each byte of a path that is not UTF-8 as one of these surrogates. */
	if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
		vec_push(text, (char)character);
		return;
	}
	if (character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
		character = 0xfffd;
	int more = 1 + (character >= 0x800) + (character >= 0x10000);
	vec_push(text, (char)(0xff80 >> more | character >> (6 * more)));
	while (more--)
		vec_push(text, (char)(0x80 | ((character >> (6 * more)) & 0x3f)));
}

static char *read_string(struct reader *reader, uint64_t address)
{
	const struct python_layout *layout = reader->layout;
	uint64_t state = read_uint(reader, address + layout->at.string_state, 4) >> layout->string_kind_shift % 32;
	uint64_t length = read_uint(reader, address + layout->at.string_length, 8);
	size_t width = state & STATE_KIND;
	bool ascii = state & STATE_ASCII;

	if (reader->failed || !(state & STATE_COMPACT) || length > LONGEST_PLAUSIBLE_NAME ||
	    (width != 1 && (ascii || (width != 2 && width != 4))))
		return NULL;
	/* A whole string ends in a zero, which freed memory is unlikely to have in just that place. */
	bool whole = length <= PYTHON_LONGEST_NAME;
	size_t size = (whole ? length + 1 : PYTHON_LONGEST_NAME) * width;
	AUTO_FREE void *units = mem_alloc(size);
	address += layout->at.string_ascii + (ascii ? 0 : layout->string_wide_gap);
	if (!reader->memory->read(reader->memory->context, address, units, size))
		return NULL;

	struct cursor cursor = cursor_over(units, size);
	AUTO_VEC struct byte_vec text = { 0 };
	while (cursor_left(&cursor)) {
		uint32_t character = (uint32_t)cursor_uint(&cursor, width);

		if ((character == 0) != (whole && !cursor_left(&cursor)) || (ascii && character >= 0x80))
			return NULL;
		append_utf8(&text, character);
	}
	vec_push(&text, 0);
	return TAKE(text.items);
}

char *python_string_read(const struct python_layout *layout, const struct memory *memory, uint64_t address)
{
	return read_string(&(struct reader){ layout, memory }, address);
}

static bool read_line_table(struct reader *reader, uint64_t address, struct byte_vec *table)
{
	uint64_t size = read_uint(reader, address + reader->layout->at.bytes_size, 8);

	return !reader->failed && memory_append(reader->memory, address + reader->layout->at.bytes_data, size,
						PYTHON_LARGEST_LINE_TABLE, table);
}

bool python_code_read(const struct python_layout *layout, const struct memory *memory, uint64_t address,
		      bool with_lines, struct python_code *code)
{
	struct reader reader = { .layout = layout, .memory = memory };
	uint64_t name = read_uint(&reader, address + layout->at.code_name, 8);
	uint64_t file = read_uint(&reader, address + layout->at.code_file, 8);
	uint64_t lines = read_uint(&reader, address + layout->at.code_lines, 8);
	uint64_t first_line = read_uint(&reader, address + layout->at.code_first_line, 4);

	*code = (struct python_code){
		.name = read_string(&reader, name),
		.file = read_string(&reader, file),
		.first_line = (uint32_t)first_line,
		.minor = layout->minor,
	};
	if (!code->name || !code->file || first_line > INT32_MAX) {
		python_code_deinit(code);
		return false;
	}
	/* From 3.13 on, a frame of _Py_InitCleanup lies under an inlined call of __init__. */
	code->is_shim = name == file && strcmp(code->name, "__init__") == 0;
	if (with_lines)
		code->has_lines = read_line_table(&reader, lines, &code->line_table);
	return true;
}

struct snapshot_memory {
	const struct python_snapshot *snapshot;
	const struct memory *live;
};

static bool read_piece(const struct memory_piece *piece, const uint8_t *bytes, size_t capacity, uint64_t address,
		       void *to, size_t size)
{
	uint64_t offset = address - piece->address;

	if (piece->size > capacity || offset > piece->size || size > piece->size - offset)
		return false;
	memcpy(to, bytes + offset, size);
	return true;
}

static bool read_snapshot(void *context, uint64_t address, void *to, size_t size)
{
	const struct python_snapshot *copy = ((struct snapshot_memory *)context)->snapshot;
	const struct memory *live = ((struct snapshot_memory *)context)->live;
	uint8_t identity[PYTHON_IDENTITY_BYTES];

	if (read_piece(&copy->identity_piece, copy->identity, sizeof(copy->identity), address, to, size) ||
	    read_piece(&copy->name_piece, copy->name, sizeof(copy->name), address, to, size) ||
	    read_piece(&copy->file_piece, copy->file, sizeof(copy->file), address, to, size) ||
	    read_piece(&copy->lines_piece, copy->lines, sizeof(copy->lines), address, to, size))
		return true;
	/* The code object keeps its strings alive. Checked afterwards, it vouches for what was read. */
	return live->read(live->context, address, to, size) &&
	       live->read(live->context, copy->identity_piece.address, identity, sizeof(identity)) &&
	       memcmp(identity, copy->identity, sizeof(identity)) == 0;
}

bool python_code_from_snapshot(const struct python_layout *layout, const struct python_snapshot *snapshot,
			       const struct memory *live, bool with_lines, struct python_code *code)
{
	struct snapshot_memory context = { snapshot, live };

	return python_code_read(layout, &(struct memory){ read_snapshot, &context }, snapshot->address, with_lines,
				code);
}

void python_code_deinit(struct python_code *code)
{
	free(code->name);
	free(code->file);
	vec_free(&code->line_table);
	*code = (struct python_code){ 0 };
}

/* Six bits a byte, lowest first, with the sign in the lowest bit of all. */
static int64_t read_line_change(struct cursor *cursor)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned shift = 0; shift < 36 && (byte & 0x40); shift += 6) {
		byte = cursor_u8(cursor);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Before 3.11 an entry is a number of bytes of code and a change of line. In 3.10 the change applies to those bytes,
 * and before that to what follows them. */
static uint32_t line_from_pairs(const struct python_code *code, uint64_t offset)
{
	struct cursor cursor = cursor_over(code->line_table.items, code->line_table.len);
	int64_t line = code->first_line;
	uint64_t end = 0;

	while (cursor_left(&cursor) >= 2 && end <= offset) {
		end += cursor_u8(&cursor);
		int change = (cursor_u8(&cursor) ^ 0x80) - 0x80;

		if (code->minor == 10 && change == NO_LINE && offset < end)
			return 0;
		if (code->minor == 10 ? change != NO_LINE : end <= offset)
			line += change;
	}
	return !code->has_lines || line < 0 || line > INT32_MAX ? 0 : (uint32_t)line;
}

/* Only the first byte of an entry has its top bit set. It holds the form, and how many instructions the entry covers.
 */
uint32_t python_code_line(const struct python_code *code, uint32_t instruction)
{
	struct cursor cursor = cursor_over(code->line_table.items, code->line_table.len);
	int64_t line = code->first_line;

	if (code->minor <= 10)
		return line_from_pairs(code, instruction * 2ULL);
	for (uint64_t end = 0; cursor_left(&cursor);) {
		uint8_t first = cursor_u8(&cursor);
		unsigned form = (first >> 3) & 15;

		if (!(first & 0x80))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += read_line_change(&cursor);
		else if (form >= FORM_ONE_LINE && form != FORM_NONE)
			line += form - FORM_ONE_LINE;
		end += (first & 7) + 1;
		if (instruction < end)
			return form == FORM_NONE || cursor.failed || line < 0 || line > INT32_MAX ? 0 : (uint32_t)line;
	}
	return 0;
}

uint32_t python_code_frame(const struct python_code *code, uint32_t instruction, struct profile *profile)
{
	struct frame frame = {
		.name = profile_add_string(profile, code->name),
		.module = profile_add_string(profile, "[python]"),
		.file = profile_add_string(profile, code->file),
		.start_line = code->first_line,
		.line = instruction == NO_POSITION ? 0 : python_code_line(code, instruction),
		.kind = FRAME_INTERPRETED,
	};

	return profile_add_frame(profile, &frame);
}
