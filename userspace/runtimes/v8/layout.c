#include "runtimes/v8/layout.h"

#include "base/text.h"
#include "elf/bytes.h"
#include "elf/symbols.h"

#include <stdio.h>

#define PREFIX "v8dbg_"
#define VERSION_PREFIX "_ZN2v88internal7Version6"
#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define MISSING (-1)

/* Those of Node 18, 20, 22, 24 and 26. Much that no symbol states changes from one to the next. */
static const uint32_t versions[][2] = { { 10, 2 }, { 11, 3 }, { 12, 4 }, { 13, 6 }, { 14, 6 } };

static const struct {
	const char *symbols;
	int16_t otherwise[ARRAY_LEN(versions)];
} fields[V8_FIELD_COUNT] = {
#define STATED(name, symbols) { symbols, { MISSING, MISSING, MISSING, MISSING, MISSING } },
#define FIELD(name, symbols, ...) { symbols, { __VA_ARGS__ } },
#include "bpf/runtimes/v8/fields.def"
};

struct v8_symbols {
	struct elf_file *elf;
	struct v8_process *process;
	uint32_t version[2];
	uint8_t ranks[V8_FIELD_COUNT]; /* 1 for a field that has its value from the first of its symbols, and so on */
};

/* A variable that is 0 has no bytes in the file. */
static int32_t value_of(struct elf_file *elf, const struct elf_symbol *symbol)
{
	int32_t value;

	return elf_bytes_copy(elf, symbol->address, &value, sizeof(value)) ? value : 0;
}

static uint8_t rank_among(const char *starts, const char *name)
{
	for (uint8_t rank = 1; *starts; rank++) {
		size_t length = strcspn(starts, " ");

		if (strncmp(starts, name, length) == 0 && (!name[length] || name[length - 1] == '_'))
			return rank;
		starts += length + !!starts[length];
	}
	return 0;
}

static void note_constant(struct v8_symbols *found, const char *name, const struct elf_symbol *symbol)
{
	if (text_starts_with(name, "frametype_") && !strstr(name, "Wasm") && !strstr(name, "StackSwitch"))
		found->process->markers |= 1ULL << (value_of(found->elf, symbol) & 63);
	for (size_t i = 0; i < V8_FIELD_COUNT; i++) {
		uint8_t rank = rank_among(fields[i].symbols, name);

		if (rank && (!found->ranks[i] || rank < found->ranks[i])) {
			found->ranks[i] = rank;
			found->process->at[i] = (int16_t)value_of(found->elf, symbol);
		}
	}
}

static bool note_symbol(void *context, const char *name, const struct elf_symbol *symbol)
{
	struct v8_symbols *found = context;

	if (text_starts_with(name, PREFIX)) {
		note_constant(found, name + strlen(PREFIX), symbol);
	} else if (strcmp(name, VERSION_PREFIX "major_E") == 0 || strcmp(name, VERSION_PREFIX "minor_E") == 0) {
		found->version[!!strstr(name, "minor")] = (uint32_t)value_of(found->elf, symbol);
	} else if (strcmp(name, BYTECODE_SIZES) == 0) {
		found->process->bytecode_sizes = symbol->address;
		found->process->bytecode_count = (uint8_t)(symbol->size / 3);
	}
	return true;
}

static bool complete(const struct v8_symbols *found)
{
	size_t column = 0;

	while (column < ARRAY_LEN(versions) && memcmp(versions[column], found->version, sizeof(found->version)) != 0)
		column++;
	for (size_t i = 0; i < V8_FIELD_COUNT; i++) {
		if (found->ranks[i])
			continue;
		if (column == ARRAY_LEN(versions) || fields[i].otherwise[column] == MISSING)
			return false;
		found->process->at[i] = fields[i].otherwise[column];
	}
	/* Compressed pointers, as Electron has them, are half as wide. */
	return found->process->at[V8_WORD_SIZE] == 3;
}

struct recognition *v8_recognise(struct elf_file *elf)
{
	if (!elf_may_export(elf, PREFIX "SmiTag"))
		return NULL;
	struct v8_recognition *v8 = mem_alloc(sizeof(*v8));
	struct v8_symbols found = { elf, &v8->process };

	v8->process.markers = 1;
	elf_variables_each(elf, note_symbol, &found);
	if (!complete(&found) || !recognition_place(&v8->base, elf))
		snprintf(v8->base.refusal, sizeof(v8->base.refusal),
			 "has V8 %u.%u, whose functions only a perf map can name: flametap reads the usual builds of "
			 "Node "
			 "18, 20, 22, 24 and 26",
			 found.version[0], found.version[1]);
	return &v8->base;
}
