#include "runtimes/hotspot/tables.h"

#include "base/interner.h"
#include "base/text.h"
#include "elf/symbols.h"

#include <stdio.h>

enum { MOST_ENTRIES = 8192, LONGEST_NAME = 96 };

#define EXPORT_PREFIX "gHotSpotVM"
#define STUB_LIST "_ZN12StubCodeDesc5_listE"

static const char *const exports[] = {
	[HOTSPOT_STRUCTS] = "Structs",
	[HOTSPOT_STRUCT_STRIDE] = "StructEntryArrayStride",
	[HOTSPOT_STRUCT_TYPE] = "StructEntryTypeNameOffset",
	[HOTSPOT_STRUCT_FIELD] = "StructEntryFieldNameOffset",
	[HOTSPOT_STRUCT_FIELD_TYPE] = "StructEntryTypeStringOffset",
	[HOTSPOT_STRUCT_IS_STATIC] = "StructEntryIsStaticOffset",
	[HOTSPOT_STRUCT_OFFSET] = "StructEntryOffsetOffset",
	[HOTSPOT_STRUCT_ADDRESS] = "StructEntryAddressOffset",
	[HOTSPOT_TYPES] = "Types",
	[HOTSPOT_TYPE_STRIDE] = "TypeEntryArrayStride",
	[HOTSPOT_TYPE_NAME] = "TypeEntryTypeNameOffset",
	[HOTSPOT_TYPE_SIZE] = "TypeEntrySizeOffset",
};
_Static_assert(ARRAY_LEN(exports) == HOTSPOT_STUB_LIST && HOTSPOT_STUB_LIST + 1 == HOTSPOT_SYMBOLS,
	       "one more is optional");

static const struct {
	const char *names;
	bool is_needed;
} fields[JVM_FIELD_COUNT] = {
#define NEEDED(name, names) { names, true },
#define OPTIONAL(name, names) { names, false },
#include "bpf/runtimes/hotspot/fields.def"
};

static bool note_symbol(void *context, const char *name, const struct elf_symbol *symbol)
{
	uint32_t *symbols = context;

	if (strcmp(name, STUB_LIST) == 0)
		symbols[HOTSPOT_STUB_LIST] = (uint32_t)symbol->address;
	for (size_t i = 0; i < ARRAY_LEN(exports) && text_starts_with(name, EXPORT_PREFIX); i++) {
		if (strcmp(name + strlen(EXPORT_PREFIX), exports[i]) == 0)
			symbols[i] = (uint32_t)symbol->address;
	}
	return true;
}

bool hotspot_find_tables(struct elf_file *elf, uint32_t symbols[HOTSPOT_SYMBOLS])
{
	elf_variables_each(elf, note_symbol, symbols);
	for (size_t i = 0; i < ARRAY_LEN(exports); i++) {
		if (!symbols[i])
			return false;
	}
	return true;
}

struct entry {
	uint64_t value;
	uint8_t width;
};

struct catalogue {
	struct jvm jvm;
	uint64_t columns[ARRAY_LEN(exports)];
	struct interner names;
	struct VEC(struct entry) entries; /* by the number of the name */
};

static uint64_t cell(const struct catalogue *catalogue, uint64_t row, enum hotspot_symbol column)
{
	return jvm_word(&catalogue->jvm, row + catalogue->columns[column]);
}

static char *text_cell(const struct catalogue *catalogue, uint64_t row, enum hotspot_symbol column, char *text)
{
	return memory_string(catalogue->jvm.memory, cell(catalogue, row, column), text, LONGEST_NAME);
}

static void add_entry(struct catalogue *catalogue, const char *name, struct entry entry)
{
	uint32_t number = interner_add_string(&catalogue->names, name);

	vec_resize(&catalogue->entries, interner_count(&catalogue->names));
	catalogue->entries.items[number] = entry;
}

static struct entry find_entry(const struct catalogue *catalogue, const char *name, size_t length)
{
	uint32_t number = interner_find(&catalogue->names, name, length);

	return number < catalogue->entries.len ? catalogue->entries.items[number] : (struct entry){ 0 };
}

/* Pointers, structs and the fields that have no stated type all count as words. */
static uint8_t width_of(const struct catalogue *catalogue, const char *type)
{
	type += text_starts_with(type, "const ") ? strlen("const ") : 0;
	uint64_t size = find_entry(catalogue, type, strlen(type)).value;

	return size && size < 8 ? (uint8_t)size : 8;
}

static void read_types(struct catalogue *catalogue)
{
	uint64_t row = catalogue->columns[HOTSPOT_TYPES];
	char name[LONGEST_NAME];

	for (int i = 0; i < MOST_ENTRIES && *text_cell(catalogue, row, HOTSPOT_TYPE_NAME, name); i++) {
		add_entry(catalogue, name, (struct entry){ cell(catalogue, row, HOTSPOT_TYPE_SIZE), 1 });
		row += catalogue->columns[HOTSPOT_TYPE_STRIDE];
	}
}

static void read_structs(struct catalogue *catalogue)
{
	uint64_t row = catalogue->columns[HOTSPOT_STRUCTS];
	char owner[LONGEST_NAME], field[LONGEST_NAME], type[LONGEST_NAME], name[2 * LONGEST_NAME + 2];

	for (int i = 0; i < MOST_ENTRIES && *text_cell(catalogue, row, HOTSPOT_STRUCT_TYPE, owner); i++) {
		uint64_t value = (uint32_t)cell(catalogue, row, HOTSPOT_STRUCT_IS_STATIC)
					 ? cell(catalogue, row, HOTSPOT_STRUCT_ADDRESS) - catalogue->jvm.layout->bias
					 : cell(catalogue, row, HOTSPOT_STRUCT_OFFSET);

		snprintf(name, sizeof(name), "%s::%s", owner, text_cell(catalogue, row, HOTSPOT_STRUCT_FIELD, field));
		add_entry(catalogue, name,
			  (struct entry){ value, width_of(catalogue, text_cell(catalogue, row,
									       HOTSPOT_STRUCT_FIELD_TYPE, type)) });
		row += catalogue->columns[HOTSPOT_STRUCT_STRIDE];
	}
}

static struct entry find_field(const struct catalogue *catalogue, const char *names)
{
	for (;;) {
		size_t length = strcspn(names, " ");
		struct entry entry = find_entry(catalogue, names, length);

		if (entry.width || !names[length])
			return entry;
		names += length + 1;
	}
}

bool hotspot_read_tables(const struct memory *memory, struct hotspot_process *layout)
{
	struct catalogue catalogue = { { memory, layout } };
	bool is_whole = true;

	for (size_t i = 0; i < ARRAY_LEN(exports); i++)
		catalogue.columns[i] = jvm_word(&catalogue.jvm, layout->bias + layout->symbols[i]);
	read_types(&catalogue);
	read_structs(&catalogue);
	for (size_t i = 0; i < JVM_FIELD_COUNT; i++) {
		struct entry entry = find_field(&catalogue, fields[i].names);

		layout->values[i] = (uint32_t)entry.value;
		layout->widths[i] = entry.value <= UINT32_MAX ? entry.width : 0;
		is_whole &= layout->widths[i] || !fields[i].is_needed;
	}
	interner_deinit(&catalogue.names);
	vec_free(&catalogue.entries);
	return is_whole;
}
