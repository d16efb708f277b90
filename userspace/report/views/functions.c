/* The tables with a row for each function: the top ones, those asked for by name, and the histogram of tiers. */
#include "profile/names.h"
#include "report/views/views.h"

enum { USUAL_TOP = 20, USUAL_COUNTED = 10 };

// clang-format off
#define CALL_COLUMNS \
	{ "calls", "Calls", COLUMN_CALLS, COST(calls), .needs = HAS_CALLS }, \
	{ "average_self", "Self/call", COLUMN_TIME, COST(self_time), COST(calls), HAS_CALLS | HAS_TIME }, \
	{ "average_total", "Total/call", COLUMN_TIME, COST(time_without_probes), COST(calls), HAS_CALLS | HAS_TIME }
// clang-format on

const struct column cost_columns[] = {
	NAME_KEY,
	{ "samples", "Samples", COLUMN_COUNT, COST(self_samples), 0, HAS_SAMPLES, SHOW_SAMPLES },
	{ "self_percent", "Self %", COLUMN_SHARE, COST(self) },
	{ "self", "Self", COLUMN_WEIGHT, COST(self) },
	{ "total_percent", "Total %", COLUMN_SHARE, COST(total) },
	{ "total", "Total", COLUMN_WEIGHT, COST(total) },
	{ "total_samples", NULL, COLUMN_COUNT, COST(samples), .needs = HAS_SAMPLES },
	{ "self_time", NULL, COLUMN_TIME, COST(self_time), .needs = HAS_OTHER_TIME },
	{ "total_time", NULL, COLUMN_TIME, COST(time), .needs = HAS_OTHER_TIME },
	SPLIT_COLUMNS,
	CALL_COLUMNS,
	{ "self_bytes", NULL, COLUMN_BYTES, COST(self_bytes), .needs = HAS_BYTES },
	{ "held", "Held", COLUMN_BYTES, COST(held), 0, HAS_HELD, SHOW_HELD },
	SIZE_COLUMNS(SHOW_DETAIL),
	WAIT_COLUMNS(SHOW_DETAIL),
	NAME_COLUMNS,
	{ "named_caller", NULL, COLUMN_TEXT, COST(named_caller), .needs = HAS_UNNAMED },
	{ "named_caller_percent", NULL, COLUMN_SHARE, COST(under_named_caller), COST(total), HAS_UNNAMED },
	{ 0 },
};

static bool has_any_cost(const struct cost *cost)
{
	return cost->total != 0 || cost->samples != 0 || cost->calls != 0 || cost->bytes != 0 || cost->held != 0;
}

static bool has_weight(const struct cost *cost)
{
	return cost->total != 0;
}

static bool has_calls(const struct cost *cost)
{
	return cost->calls != 0;
}

static struct cost_vec select_costs(const struct report *report, const struct cost_vec *all,
				    bool (*is_wanted)(const struct cost *), int (*compare)(const void *, const void *))
{
	struct cost_vec rows = { 0 };

	vec_each (cost, all) {
		if (!is_wanted(cost))
			continue;
		vec_push(&rows, *cost);
		vec_last(&rows).row.heat = report_heat(report, cost->self);
	}
	vec_sort(&rows, compare);
	return rows;
}

static struct cost_vec ranked_subjects(struct report *report, bool (*is_wanted)(const struct cost *))
{
	const struct report_options *options = report->options;
	int (*compare)(const void *, const void *) =
		options->sort == SORT_BY_SELF ? cost_compare_self : cost_compare_total;

	if (options->by == BY_FUNCTION)
		return select_costs(report, report_costs(report), is_wanted, compare);
	struct labels labels = labels_create(report->document, report->profile, report->functions, options->by);
	AUTO_VEC struct cost_vec costs = meter_costs(report->meter, &labels);
	return select_costs(report, &costs, is_wanted, compare);
}

void view_top(struct report *report)
{
	static const char *const plurals[] = { "functions", "lines", "files", "modules", "processes", "threads" };
	const struct report_options *options = report->options;
	struct cost_vec rows = ranked_subjects(report, has_any_cost);
	size_t shown = report_limit(report, rows.len, USUAL_TOP);
	const char *order = report_weight_name(report, options->sort == SORT_BY_SELF ? "self" : "total");

	if (options->by == BY_FUNCTION)
		unnamed_find_callers(report, rows.items, shown);
	document_add_sheet(report->document, &rows, shown, .key = "functions", .columns = cost_columns,
			   .title = document_printf(report->document, "Top %s by %s", plurals[options->by], order),
			   .name_title = subject_title(options->by),
			   .footnote = rows.len ? report_more(report, shown, rows.len) : "There are no samples.");
}

/* True if the first sheet, of the top functions, has those that lead `rows` anyway. */
static bool are_shown(const struct report *report, const struct cost_vec *rows, size_t count)
{
	const struct sheet *top = &report->document->sheets.items[0];
	size_t found = 0;

	for (size_t i = 0; i < top->row_count; i++) {
		for (size_t j = 0; j < count; j++)
			found += sheet_row(top, i)->label == rows->items[j].row.label;
	}
	return found == count;
}

/* A function may be called a great deal, and still take too little time to be among the top ones. */
void view_counted(struct report *report)
{
	static const struct column columns[] = { CALL_COLUMNS, NAME_COLUMNS, { 0 } };

	if (report->options->by != BY_FUNCTION || !(report->document->features & HAS_CALLS))
		return;
	struct cost_vec rows = select_costs(report, report_costs(report), has_calls, cost_compare_calls);
	size_t count = rows.len < USUAL_COUNTED ? rows.len : USUAL_COUNTED;
	document_add_sheet(report->document, &rows, are_shown(report, &rows, count) ? 0 : count, .title = "Most called",
			   .columns = columns);
}

struct error *view_histogram(struct report *report)
{
	static const struct column columns[] = {
		NAME_KEY,
		{ "total", "Total", COLUMN_WEIGHT, COST(total) },
		{ "total_percent", "Total %", COLUMN_SHARE, COST(total) },
		{ "total_compiled_percent", "Compiled", COLUMN_SHARE, COST(compiled), COST(tiered) },
		{ "self", "Self", COLUMN_WEIGHT, COST(self) },
		{ "self_percent", "Self %", COLUMN_SHARE, COST(self) },
		{ "self_compiled_percent", "Compiled", COLUMN_SHARE, COST(self_compiled), COST(self_tiered) },
		NAME_COLUMNS,
		{ 0 },
	};

	if (!report->options->histogram)
		return NULL;
	struct cost_vec rows = ranked_subjects(report, has_weight);
	size_t shown = report_limit(report, rows.len, 0);
	document_add_sheet(report->document, &rows, shown, .key = "functions", .columns = columns,
			   .title = "Compiled shares", .name_title = subject_title(report->options->by),
			   .footnote = report_more(report, shown, rows.len));
	return NULL;
}

struct inclusive_row {
	struct cost cost;
	bool found;
};
struct inclusive_vec VEC(struct inclusive_row);

static void add_inclusive(struct report *report, struct inclusive_vec *rows, const char *name)
{
	const struct cost_vec *costs = report_costs(report);
	AUTO_FREE bool *marks = mem_array(report->labels.count, sizeof(*marks));
	AUTO_VEC struct cost_vec matches = { 0 };

	if (!labels_find(&report->labels, name, marks)) {
		struct document *document = report->document;
		AUTO_FREE char *advice = names_advice(report->profile, name);
		struct cost none = { .row = { label_create(document, name), "(not found)" } };

		cost_finish(&none);
		vec_push(rows, { none, false });
		vec_push(&document->notes, document_printf(document, "No function is called '%s': %s", name, advice));
		return;
	}
	for (size_t i = 0; i < report->labels.count; i++) {
		if (marks[i])
			vec_push(&matches, costs->items[i]);
	}
	vec_sort(&matches, cost_compare_total);
	vec_each (match, &matches)
		vec_push(rows, { *match, true });
}

/* The commas within a name such as map<int, int>::find separate nothing. */
static size_t name_length(const char *list)
{
	size_t length = 0;

	for (int depth = 0; list[length] && (list[length] != ',' || depth > 0); length++) {
		bool is_operator = memmem(list, length, "operator", 8) && depth == 0;

		depth += strchr("([{", list[length]) || (list[length] == '<' && !is_operator);
		depth -= depth > 0 && strchr(")]}>", list[length]);
	}
	return length;
}

struct error *view_inclusive(struct report *report)
{
	static const struct column columns[] = {
		NAME_KEY,
		{ "found", NULL, COLUMN_FLAG, offsetof(struct inclusive_row, found) },
		{ "total_samples", "Samples", COLUMN_COUNT, COST(samples), 0, HAS_SAMPLES, SHOW_SAMPLES },
		{ "total_percent", "Total %", COLUMN_SHARE, COST(total) },
		{ "total", "Total", COLUMN_WEIGHT, COST(total) },
		{ "self_percent", "Self %", COLUMN_SHARE, COST(self) },
		{ "self", "Self", COLUMN_WEIGHT, COST(self) },
		SPLIT_COLUMNS,
		CALL_COLUMNS,
		SIZE_COLUMNS(0),
		WAIT_COLUMNS(0),
		NAME_COLUMNS,
		{ 0 },
	};
	struct inclusive_vec rows = { 0 };

	if (!report->options->inclusive.len)
		return NULL;
	vec_each (list, &report->options->inclusive) {
		for (const char *at = *list; *(at += strspn(at, ", "));) {
			size_t length = name_length(at);
			size_t trimmed = length;

			while (at[trimmed - 1] == ' ')
				trimmed--;
			add_inclusive(report, &rows, document_own(report->document, mem_copy(at, trimmed)));
			at += length;
		}
	}
	document_add_sheet(report->document, &rows, rows.len, .key = "inclusive", .columns = columns,
			   .title = "With each function anywhere on the stack");
	return NULL;
}
