#include "unwind/rows.h"

#include "unwind/walk.h"

#include <sys/param.h>

void rows_init(struct row_writer *writer, struct unwind_table *table)
{
	const struct unwind_rule none = { .kind = RULE_UNTRACED };

	*table = (struct unwind_table){ 0 };
	*writer = (struct row_writer){ .table = table, .rule_numbers = TABLE_OF_KEYS(struct unwind_rule) };
	table_insert(&writer->rule_numbers, &none, NULL);
	vec_push(&table->rules, none);
	vec_push(&table->rows, (struct unwind_row){ 0 });
}

void rows_deinit(struct row_writer *writer)
{
	vec_free(&writer->layer);
	table_deinit(&writer->rule_numbers);
}

static uint32_t rule_number(struct row_writer *writer, const struct unwind_rule *rule)
{
	uint64_t words[2];
	bool added;

	memcpy(words, rule, sizeof(words));
	uint32_t *recent =
		&writer->recent[((words[0] + words[1] * 0xff51afd7ed558ccdULL) * 0x9e3779b97f4a7c15ULL) >> 54];

	if (memcmp(&writer->table->rules.items[*recent], rule, sizeof(*rule)) == 0)
		return *recent;
	*recent = table_insert(&writer->rule_numbers, rule, &added);
	if (added)
		vec_push(&writer->table->rules, *rule);
	return *recent;
}

static void put(struct unwind_rows *rows, uint32_t start, uint32_t rule)
{
	while (rows->len && vec_last(rows).start >= start)
		rows->len--;
	if (!rows->len && start)
		vec_push(rows, (struct unwind_row){ 0 });
	if (!rows->len || vec_last(rows).rule != rule)
		vec_push(rows, (struct unwind_row){ start, rule });
}

void rows_put(struct row_writer *writer, uint32_t start, const struct unwind_rule *rule)
{
	put(&writer->layer, start, rule_number(writer, rule));
}

void rows_put_gap(struct row_writer *writer, uint32_t start)
{
	put(&writer->layer, start, 0);
}

/* Merges from the end backwards, in place, so that a large table is never held twice. */
static void merge(struct unwind_rows *rows, const struct unwind_rows *filler, bool overrides)
{
	size_t left = rows->len, filler_left = filler->len, total = left + filler_left, to = total;

	vec_resize(rows, total);
	/* Both begin at offset 0, so they run out together. */
	while (left) {
		/* Most layers are mostly gap, and there the rows stay as they are. */
		const struct unwind_row *next = &filler->items[filler_left - 1];
		bool is_new = to == total || rows->items[to].rule != rows->items[left - 1].rule;
		size_t kept = !next->rule && is_new ? left - walk_count_rows(rows->items, left, next->start) : 0;

		left -= kept;
		to -= kept;
		memmove(rows->items + to, rows->items + left, kept * sizeof(*rows->items));
		struct unwind_row row = rows->items[left - 1], fill = filler->items[filler_left - 1];
		uint32_t start = MAX(row.start, fill.start),
			 rule = row.rule && !(overrides && fill.rule) ? row.rule : fill.rule;

		left -= row.start == start;
		filler_left -= fill.start == start;
		if (to == total || rows->items[to].rule != rule)
			to--;
		rows->items[to] = (struct unwind_row){ start, rule };
	}
	rows->len = total - to;
	memmove(rows->items, rows->items + to, rows->len * sizeof(*rows->items));
}

static void end_layer(struct row_writer *writer, bool overrides)
{
	struct unwind_rows *rows = &writer->table->rows;

	if (writer->layer.len <= 1) {
		writer->layer.len = 0;
	} else if (rows->len == 1) {
		vec_free(rows);
		*rows = writer->layer;
		writer->layer = (struct unwind_rows){ 0 };
	} else {
		merge(rows, &writer->layer, overrides);
		vec_free(&writer->layer);
	}
}

void rows_end_layer(struct row_writer *writer)
{
	end_layer(writer, false);
}

void rows_end_overlay(struct row_writer *writer)
{
	end_layer(writer, true);
}
