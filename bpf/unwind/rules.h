/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* From an address in a process to its unwind rule, through the tables that user space has loaded. */
#pragma once

#include "bpf/core/maps.h"

struct page_search {
	struct space_key key;
	__u64 token, address;
	struct code_mapping found;
	__u32 covered;
};

static long search_page(__u32 number, struct page_search *search)
{
	search->key.page = number;
	const struct space_page *page = bpf_map_lookup_elem(&spaces, &search->key);
	if (!page || page->token != search->token)
		return 1;
	if (search->address >= page->high)
		return 0;
	/* User space replaces the pages one by one, so a gap between two is possible. */
	search->covered = search->address >= page->low;
#pragma unroll
	for (int i = 0; i < SPACE_PAGE_MAPPINGS; i++) {
		if (search->address - page->mappings[i].start < page->mappings[i].size) {
			search->found = page->mappings[i];
			break;
		}
	}
	return 1;
}

struct row_search {
	void *chunk;
	__u32 first, count, offset;
};

/* Keeps the last row that starts at or before the offset within [first, first + count). */
static long halve_rows(__u32 round, struct row_search *search)
{
	__u32 half = search->count / 2;
	__u32 middle = search->first + half;
	const struct unwind_row *row = half ? bpf_map_lookup_elem(search->chunk, &middle) : NULL;

	if (!row)
		return 1;
	if (row->start <= search->offset)
		search->first = middle;
	search->count -= half;
	return 0;
}

INLINE bool read_word(void *chunk, __u32 index, void *word)
{
	const __u64 *found = bpf_map_lookup_elem(chunk, &index);

	if (found)
		*(__u64 *)word = *found;
	return found;
}

/* Returns 0 if the mapping, its table or the rule is not loaded. Code outside all file mappings gets the rule "no row".
 */
VERIFIED_ONCE int find_rule(__u32 pid, __u64 token, __u64 address, struct cached_rule *into)
{
	struct page_search pages = { .key.pid = pid, .token = token, .address = address };
	const struct table_place *table = &pages.found.table;
	union {
		__u64 word;
		struct unwind_row row;
		struct unwind_stripe stripe;
	} at;

	if (!into)
		return 0;
	bpf_loop(MAX_SPACE_PAGES, search_page, &pages, 0);
	if (!pages.covered)
		return 0;
	if (!pages.found.size || table->chunk == CHUNK_NO_TABLE || table->chunk == CHUNK_UNREAD) {
		into->rule = (struct unwind_rule){ .flags = table->chunk == CHUNK_UNREAD ? RULE_UNPROVEN : 0 };
		return 1;
	}
	struct row_search rows = {
		.chunk = bpf_map_lookup_elem(&chunks, &table->chunk),
		.offset = address - pages.found.start + pages.found.offset,
	};
	__u32 stripe = unwind_stripe_of(rows.offset, table->stripe_shift, table->row_count);
	if (!rows.chunk || !read_word(rows.chunk, table->rows_at + table->row_count + stripe, &at))
		return 0;
	rows.first = table->rows_at + at.stripe.first;
	rows.count = at.stripe.count;
	bpf_loop(32, halve_rows, &rows, 0);
	if (!read_word(rows.chunk, rows.first, &at))
		return 0;
	__u32 rule_at = table->rules_at + at.row.rule * 2;
	return read_word(rows.chunk, rule_at, &into->rule) &&
	       read_word(rows.chunk, rule_at + 1, (__u64 *)&into->rule + 1) && into->rule.kind != RULE_UNTRACED;
}
