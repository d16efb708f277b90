/* A speedscope file as it was streamed. Its parts may come in any order, so they are tied together only at the end.
 * Stacks here are arrays of positions in the file's list of frames. */
#pragma once

#include "formats/info/read.h"
#include "formats/speedscope/addresses.h"

struct document_profile {
	string_id name, unit, type;
	struct u32_vec entries; /* the stack of each item of "samples" */
	bool is_evented;
};

struct document_sum_key {
	uint32_t profile, stack;
};

struct document_sum {
	double weight, entries;
	double claimed; /* the weight that the "flametap" key gives */
};

/* The rest is the "flametap" key. Rows, their values, levels and ticks lie end to end in one vector each. */
struct document_row {
	uint32_t thread;
	uint32_t stack; /* unless it has an entry */
	uint64_t entry;
	bool has_entry;
	size_t values_end, levels_end;
};

struct document_tick {
	uint32_t thread;
	double at, row, weight;
};

struct speedscope_document {
	string_id name;
	struct u32_vec frames; /* their numbers in the profile that is being made */
	struct interner stacks;
	struct VEC(struct document_profile) profiles;
	struct table sums; /* struct document_sum_key to struct document_sum */

	struct info_fields info;
	struct VEC(struct thread) threads;
	struct VEC(struct document_row) rows;
	struct double_vec values;
	struct u32_vec interpreted_levels;
	struct VEC(struct document_tick) ticks;
	struct address_fields addresses;
};

/* `document` needs speedscope_document_deinit() after an error too. */
MUST_USE struct error *speedscope_document_read(struct reading *reading, struct speedscope_document *document);
void speedscope_document_deinit(struct speedscope_document *document);
