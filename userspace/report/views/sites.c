/* Where threads waited and allocated. The function that does either is nearly always the C library's, so these tables
 * name the code that called into the library. */
#include "base/text.h"
#include "report/views/views.h"

enum { SHOWN_SITES = 10 };

struct wait_key {
	uint32_t state, waiter, caller; /* a frame, a function and a line */
};

struct wait_row {
	struct cost cost;
	const char *state;
	const struct label *caller;
};

#define AT(field) offsetof(struct wait_row, field)

static const struct column wait_columns[] = {
	NAME_KEY,
	{ "percent", "Share", COLUMN_SHARE, COST(total) },
	{ "total", "Total", COLUMN_WEIGHT, COST(total) },
	WAIT_COLUMNS(0),
	{ "state", "State", COLUMN_TEXT, AT(state) },
	{ NULL, "In", COLUMN_NAME },
	{ "caller", "Called from", COLUMN_NAME, AT(caller) },
	{ "location", "Location", COLUMN_LOCATION, AT(caller) },
	{ 0 },
};

static bool is_system_library(const struct profile *profile, const struct frame *frame)
{
	static const char *const prefixes[] = { "/libc.so", "/libc-", "/libpthread", "/libstdc++", "/libc++", "/ld-" };
	const char *name = strrchr(profile_string(profile, frame->module), '/');

	for (size_t i = 0; name && i < ARRAY_LEN(prefixes); i++) {
		if (text_starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

size_t sites_find_caller(const struct profile *profile, struct stack stack, size_t waiter)
{
	for (size_t i = waiter + 1; i-- > 0;) {
		const struct frame *frame = profile_frame(profile, stack.frames[i]);

		if (frame->kind == FRAME_MARKER
			    ? text_starts_with(profile_string(profile, frame->name), MARKER_LOCK_PREFIX)
			    : !is_system_library(profile, frame))
			return i;
	}
	return waiter;
}

/* "blocked" from "[waiting: blocked]". */
static const char *state_of(struct report *report, uint32_t frame)
{
	const char *state = profile_string(report->profile, profile_frame(report->profile, frame)->name) +
			    strlen(MARKER_WAIT_PREFIX);

	return document_own(report->document, mem_copy(state, strcspn(state, "]")));
}

static struct table sum_waits(const struct report *report, const struct labels *lines)
{
	const struct profile *profile = report->profile;
	struct table sums = TABLE(struct wait_key, struct cost);

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct stack stack = meter_stack(report->meter, sample);

		if (!stack.depth || !profile_frame_is_wait(profile, stack.frames[stack.depth - 1]))
			continue;
		size_t waiter = meter_self_position(report->meter, stack);
		struct wait_key key = { stack.frames[stack.depth - 1], report->labels.of_frame[stack.frames[waiter]],
					lines->of_frame[stack.frames[sites_find_caller(profile, stack, waiter)]] };
		struct cost part = meter_sample(report->meter, sample);
		cost_add(table_put(&sums, &key, NULL), &part);
	}
	return sums;
}

void view_waits(struct report *report)
{
	struct VEC(struct wait_row) rows = { 0 };

	if (report->whole.waiting == 0)
		return;
	struct labels lines = labels_create(report->document, report->profile, report->functions, BY_LINE);
	AUTO_TABLE struct table sums = sum_waits(report, &lines);
	for (size_t i = 0; i < sums.len; i++) {
		const struct wait_key *key = table_key(&sums, i);
		struct cost *cost = table_value(&sums, i);

		cost->row.label = &report->labels.items[key->waiter];
		cost_finish(cost);
		vec_push(&rows, { *cost, state_of(report, key->state), &lines.items[key->caller] });
	}
	vec_sort(&rows, cost_compare_total);
	document_add_sheet(report->document, &rows, report_limit(report, rows.len, SHOWN_SITES), .key = "waits",
			   .title = "Longest waits", .columns = wait_columns, .aside = true);
}

/* The leaf is the allocator, also in a static binary. */
static uint32_t find_allocating_frame(const struct profile *profile, struct stack stack)
{
	size_t at = stack.depth > 1 ? stack.depth - 2 : 0;

	while (at && text_starts_with(profile_string(profile, profile_frame(profile, stack.frames[at])->name),
				      "operator new"))
		at--;
	return stack.frames[sites_find_caller(profile, stack, at)];
}

/* A row for each line that called an allocator. */
static struct cost_vec sum_allocations(struct report *report)
{
	const struct profile *profile = report->profile;
	struct labels lines = labels_create(report->document, profile, report->functions, BY_LINE);
	AUTO_TABLE struct table sums = TABLE(uint32_t, struct cost);
	struct cost_vec rows = { 0 };

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct stack stack = meter_stack(report->meter, sample);
		struct cost part = meter_sample(report->meter, sample);

		if ((part.bytes != 0 || part.held != 0) && stack.depth)
			cost_add(table_put(&sums, &lines.of_frame[find_allocating_frame(profile, stack)], NULL), &part);
	}
	for (size_t i = 0; i < sums.len; i++) {
		vec_push(&rows, *(struct cost *)table_value(&sums, i));
		vec_last(&rows).row.label = &lines.items[*(const uint32_t *)table_key(&sums, i)];
		cost_finish(&vec_last(&rows));
	}
	return rows;
}

static int compare_held(const void *left, const void *right)
{
	int order = COMPARE(((const struct cost *)right)->held, ((const struct cost *)left)->held);

	return order ? order : cost_compare_bytes(left, right);
}

static void add_holders(struct report *report)
{
	static const struct column columns[] = { NAME_KEY,
						 { "held", "Held", COLUMN_BYTES, COST(held) },
						 { "bytes", "Allocated", COLUMN_BYTES, COST(bytes),
						   .needs = HAS_BYTES },
						 NAME_COLUMNS,
						 { 0 } };
	struct cost_vec rows = sum_allocations(report);

	vec_sort(&rows, compare_held);
	while (rows.len && vec_last(&rows).held == 0)
		rows.len--;
	document_add_sheet(report->document, &rows, report_limit(report, rows.len, SHOWN_SITES), .key = "holders",
			   .title = "Who holds memory", .columns = columns, .aside = true);
}

void view_allocations(struct report *report)
{
	static const struct column columns[] = { NAME_KEY, SIZE_COLUMNS(0), NAME_COLUMNS, { 0 } };

	if (report->document->features & HAS_HELD)
		add_holders(report);
	if (report->whole.bytes == 0 || !(report->document->features & HAS_SIZES))
		return;
	struct cost_vec rows = sum_allocations(report);
	vec_sort(&rows, cost_compare_bytes);
	while (rows.len && vec_last(&rows).bytes == 0)
		rows.len--;
	document_add_sheet(report->document, &rows, report_limit(report, rows.len, SHOWN_SITES),
			   .key = "allocation_sites", .title = "Who allocates", .columns = columns, .aside = true);
}
