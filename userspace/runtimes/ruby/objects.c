#include "runtimes/ruby/objects.h"

#include "base/memory.h"

#include <sys/param.h>

enum { LONGEST_STRING = 4096, MOST_VARIABLES = 256, IDS_IN_CHUNK = 512 };
enum { TYPE_MASK = 0x1f, TYPE_CLASS = 2, TYPE_MODULE = 3, TYPE_STRING = 5, TYPE_ARRAY = 7 };
enum { STRING_IS_APART = 1 << 13, ARRAY_IS_EMBEDDED = 1 << 13 };
enum { HEAP_LENGTH = 16, STRING_POINTER = 24, ARRAY_EMBEDDED = 16, ARRAY_POINTER = 32 };
/* In an st_table, which holds a class's variables in 3.1. */
enum { TABLE_START = 32, TABLE_BOUND = 40, TABLE_ENTRIES = 48, ENTRY_SIZE = 24, ENTRY_KEY = 8, ENTRY_VALUE = 16 };

static unsigned type_of(const struct ruby_reader *reader, uint64_t value)
{
	return value % 8 ? 0 : ruby_word(reader, value) & TYPE_MASK;
}

char *ruby_string(const struct ruby_reader *reader, uint64_t string)
{
	const struct ruby_layout *at = &reader->process->at;

	if (type_of(reader, string) != TYPE_STRING)
		return NULL;
	uint64_t flags = ruby_word(reader, string), length = ruby_word(reader, string + HEAP_LENGTH);
	uint64_t bytes =
		flags & STRING_IS_APART ? ruby_word(reader, string + STRING_POINTER) : string + at->string_embedded;

	if (!(flags & STRING_IS_APART) && !at->string_has_length)
		length = flags >> 14 & 31;
	length = MIN(length, LONGEST_STRING);
	AUTO_FREE char *text = mem_alloc(length + 1);
	return !length || memory_read(reader->memory, bytes, text, length) ? TAKE(text) : NULL;
}

static uint64_t element(const struct ruby_reader *reader, uint64_t array, uint64_t index)
{
	if (type_of(reader, array) != TYPE_ARRAY)
		return 0;
	uint64_t flags = ruby_word(reader, array);

	if (flags & ARRAY_IS_EMBEDDED)
		return index < (flags >> 15 & 127) ? ruby_word(reader, array + ARRAY_EMBEDDED + 8 * index) : 0;
	return index < ruby_word(reader, array + HEAP_LENGTH)
		       ? ruby_word(reader, ruby_word(reader, array + ARRAY_POINTER) + 8 * index)
		       : 0;
}

char *ruby_path(const struct ruby_reader *reader, uint64_t path)
{
	return ruby_string(reader, type_of(reader, path) == TYPE_ARRAY ? element(reader, path, 0) : path);
}

/* The table is an array of chunks, which have a string and a symbol for each serial number. */
char *ruby_id_name(const struct ruby_reader *reader, uint64_t id)
{
	uint32_t serial = (uint32_t)(id > reader->process->at.last_operator ? id >> 4 : id);
	uint64_t chunk = element(reader, ruby_word(reader, reader->process->symbols), serial / IDS_IN_CHUNK);

	return ruby_string(reader, element(reader, chunk, serial % IDS_IN_CHUNK * 2ULL));
}

static bool is_called(const struct ruby_reader *reader, uint64_t id, const char *name)
{
	AUTO_FREE char *own = ruby_id_name(reader, id);

	return own && strcmp(own, name) == 0;
}

static uint64_t variable_in_table(const struct ruby_reader *reader, uint64_t table, const char *name)
{
	uint64_t start = ruby_word(reader, table + TABLE_START), count = ruby_word(reader, table + TABLE_BOUND) - start;
	uint64_t entry = ruby_word(reader, table + TABLE_ENTRIES) + start * ENTRY_SIZE;

	for (uint64_t i = 0; i < MIN(count, MOST_VARIABLES); i++, entry += ENTRY_SIZE) {
		if (is_called(reader, ruby_word(reader, entry + ENTRY_KEY), name))
			return ruby_word(reader, entry + ENTRY_VALUE);
	}
	return 0;
}

/* Each shape adds one variable to those of its parent. */
static uint64_t variable_by_shape(const struct ruby_reader *reader, uint64_t object, uint64_t values, const char *name)
{
	const struct ruby_layout *at = &reader->process->at;
	uint64_t shapes = ruby_word(reader, reader->vm + at->vm_shapes), number = ruby_word(reader, object) >> 32;

	for (int i = 0; i < MOST_VARIABLES && number != UINT32_MAX; i++) {
		uint64_t shape = shapes + number * at->shape_size;

		if (is_called(reader, ruby_word(reader, shape + at->shape_name), name))
			return ruby_word(reader,
					 values + 8 * (memory_number(reader->memory, shape + at->shape_count, 4) - 1));
		number = memory_number(reader->memory, shape + at->shape_parent, 4);
	}
	return 0;
}

/* What is a field from 3.3 on was a hidden variable before. */
static uint64_t class_field(const struct ruby_reader *reader, uint64_t class, uint16_t offset, const char *name)
{
	const struct ruby_layout *at = &reader->process->at;

	if (offset)
		return ruby_word(reader, class + offset);
	uint64_t base = at->class_pointer ? ruby_word(reader, class + at->class_pointer) : class;
	uint64_t variables = ruby_word(reader, base + at->class_variables);

	return at->vm_shapes ? variable_by_shape(reader, class, variables, name)
			     : variable_in_table(reader, variables, name);
}

static bool is_module(const struct ruby_reader *reader, uint64_t value)
{
	return type_of(reader, value) == TYPE_CLASS || type_of(reader, value) == TYPE_MODULE;
}

char *ruby_qualifier(const struct ruby_reader *reader, uint64_t owner)
{
	const struct ruby_layout *at = &reader->process->at;
	bool is_singleton = type_of(reader, owner) == TYPE_CLASS && ruby_word(reader, owner) & at->singleton_flag;

	if (is_singleton)
		owner = class_field(reader, owner, at->class_attached, "__attached__");
	AUTO_FREE char *name =
		is_module(reader, owner)
			? ruby_string(reader, class_field(reader, owner, at->class_path, "__classpath__"))
			: NULL;

	/* A passing name holds an address: "#<Class:0x00007f...>::Inner". */
	return name && *name != '#' ? mem_printf("%s%c", name, is_singleton ? '.' : '#') : mem_string("");
}
