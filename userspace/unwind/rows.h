/* Builds a table from several sources of rows. Each source writes one layer, in order of file offset; a layer then
 * fills the gaps that the layers before it left. */
#pragma once

#include "base/table.h"
#include "unwind/table.h"

struct row_writer {
	struct unwind_table *table;
	struct unwind_rows layer;
	struct table rule_numbers; /* entry i is table->rules.items[i] */
	uint32_t recent[1024]; /* by a cheap hash: nearly all rows use a few dozen rules */
};

void rows_init(struct row_writer *writer, struct unwind_table *table);
void rows_deinit(struct row_writer *writer);

/* `rule` holds from `start` to the next row. This replaces the layer's rows from `start` on. */
void rows_put(struct row_writer *writer, uint32_t start, const struct unwind_rule *rule);
/* No rule holds from `start` on. */
void rows_put_gap(struct row_writer *writer, uint32_t start);
/* Moves the layer, which must end with a gap, into the table. */
void rows_end_layer(struct row_writer *writer);
/* The same for a layer whose rules replace those of the table. */
void rows_end_overlay(struct row_writer *writer);
