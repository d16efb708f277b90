/* A Ruby method, block or C function, named as Ruby 3.4's backtraces name it. */
#pragma once

#include "runtimes/ruby/objects.h"

struct ruby_code {
	char *name, *file; /* a C function has no file */
	uint32_t first_line;
	struct u32_vec lines; /* one for each run of instructions */
	struct byte_vec index; /* Ruby's succ_index_table, which counts the runs that begin up to a position */
};

/* NULL if the record's object is no longer there. */
struct ruby_code *ruby_code_read(const struct ruby_reader *reader, const struct ruby_record *record);
void ruby_code_destroy(struct ruby_code *code);
/* The line of the instruction that ends at this position, or 0. */
uint32_t ruby_code_line(const struct ruby_code *code, uint32_t position);
