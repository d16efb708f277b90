/* The function table of a Go program (.gopclntab, Go 1.18 and later). The runtime needs it, so stripping keeps it.
 * A table holds its own copy of the bytes and no descriptor, and does not change once it is read. */
#pragma once

#include "base/cursor.h"
#include "runtimes/own_table.h"

struct go_table;

/* NULL if the file has no table that can be used. Without `with_inlined`, less is read
 * and go_table_frames() gives one frame. */
struct go_table *go_table_read(struct elf_file *elf, bool with_inlined);
void go_table_destroy(struct go_table *table);
DEFINE_AUTO(go_table)
/* The memory that it holds. */
size_t go_table_size(const struct go_table *table);
/* True if it was read `with_inlined`, has inlined calls, and they were not where any version that we know puts them. */
bool go_table_lacks_inlined(const struct go_table *table);

/* See own_table_reader.frames. Before Go 1.20, `start_line` is that of the function's first instruction, and unknown
 * for an inlined one. */
size_t go_table_frames(const struct go_table *table, uint64_t offset, struct own_frame *frames, size_t limit);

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
