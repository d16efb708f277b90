/* A compiled language may keep a table of its functions in each program, for its runtime's use. Stripping leaves that
 * in place, so it goes before symbols, DWARF and call frame information. */
#pragma once

#include "elf/elf_file.h"

struct row_writer;

/* The first member of a runtime's own struct. It holds no descriptor, and does not change once it is read. */
struct own_table {
	const struct own_table_reader *reader;
	const char *note; /* what it lacks, as the rest of a sentence about the file; or NULL */
	size_t memory;
};

/* Strings live as long as the table. They are untrusted, shown as they are, and "" where unknown. */
struct own_frame {
	const char *name, *file;
	uint32_t line, start_line; /* 0 if unknown */
};

typedef void own_function_visitor(void *context, const char *name, uint64_t offset);

struct own_table_reader {
	/* Writes one layer of unwind rows. False if the file has no such table. */
	bool (*write_rows)(struct elf_file *elf, struct row_writer *writer);
	/* NULL for a file in another language. */
	struct own_table *(*read)(struct elf_file *elf);
	void (*destroy)(struct own_table *table);
	/* Fills `frames` for a file offset, innermost first, and returns how many: 0 outside its code. The last is the
	 * real function, and the others were inlined into it. Past `limit` frames, the innermost are left out. */
	size_t (*frames)(const struct own_table *table, uint64_t offset, struct own_frame *frames, size_t limit);
	void (*each_function)(const struct own_table *table, own_function_visitor *visit, void *context);
	/* For a function of its own at `offset`, moves that to an instruction that runs once for each call, and returns
	 * the registers of the arguments there, as in struct arch. Otherwise NULL. */
	const uint8_t *(*place_probe)(const struct own_table *table, struct elf_file *elf, uint64_t *offset);
};

/* These ask each runtime in turn. */
bool own_table_write_rows(struct elf_file *elf, struct row_writer *writer);
struct own_table *own_table_read(struct elf_file *elf);
void own_table_destroy(struct own_table *table);
DEFINE_AUTO(own_table)
