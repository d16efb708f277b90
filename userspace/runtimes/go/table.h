/* The function table of a Go program (.gopclntab, Go 1.18 and later). The runtime needs it, so stripping keeps it.
 * A table holds its own copy of the bytes and no descriptor, and does not change once it is read. */
#pragma once

#include "base/cursor.h"
#include "elf/elf_file.h"

struct go_table;

/* NULL if the file has no table that can be used. Without `with_inlined`, less is read
 * and go_table_frames() gives one frame. */
struct go_table *go_table_read(struct elf_file *elf, bool with_inlined);
void go_table_destroy(struct go_table *table);
DEFINE_AUTO(go_table)
/* The memory that it holds. */
size_t go_table_size(const struct go_table *table);

/* Strings live as long as the table. They are untrusted, and "" where unknown. */
struct go_frame {
	const char *name, *file;
	uint32_t line; /* 0 if unknown */
	/* Before Go 1.20 this is the line of the function's first instruction, and unknown for an inlined one. */
	uint32_t start_line;
};

/* Fills `frames` for a file offset, innermost first, and returns how many: 0 outside Go code. The last is the real
 * function, and the others were inlined into it. Past `limit` frames, the innermost are left out. */
size_t go_table_frames(const struct go_table *table, uint64_t offset, struct go_frame *frames, size_t limit);

struct go_function {
	const char *name;
	uint32_t start, size; /* in the file; the size includes padding */
	bool is_assembly, writes_sp;
	struct cursor sp_deltas; /* for go_values_next() */
};

/* Functions are numbered in order of address. False if this one's entry is damaged. */
size_t go_table_count(const struct go_table *table);
bool go_table_function(const struct go_table *table, size_t index, struct go_function *function);

/* Walks a table of values by address. It starts as GO_VALUES(bytes, the least size of an instruction). */
struct go_values {
	struct cursor bytes;
	uint64_t start, end; /* from the start of the function */
	int32_t value;
	uint8_t unit;
};

#define GO_VALUES(cursor, size) ((struct go_values){ .bytes = (cursor), .value = -1, .unit = (size) })

bool go_values_next(struct go_values *values);
