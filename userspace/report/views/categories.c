/* Self cost by category. Every sample is in exactly one row. */
#include "report/views/views.h"

enum { SHOWN_MEMBERS = 3, SHOWN_UNMATCHED = 10 };

struct member_key {
	uint32_t category, function;
};

struct member {
	struct member_key key;
	double weight;
};

struct category_row {
	struct cost cost;
	struct label_list members;
};

struct matcher {
	const struct category_set *set;
	uint32_t *of_function; /* the category plus 1, or 0 until it is asked for */
};

struct sorter {
	struct report *report;
	struct matcher own, entries;
	bool builtin;
	uint32_t other; /* the number of the last row */
	struct VEC(struct category_row) rows;
};

static const struct column columns[] = {
	NAME_KEY,
	{ "samples", "Samples", COLUMN_COUNT, COST(samples), 0, HAS_SAMPLES, SHOW_SAMPLES },
	{ "self_percent", "Self %", COLUMN_SHARE, COST(total) },
	{ "self", "Self", COLUMN_WEIGHT, COST(total) },
	{ NULL, "Category", COLUMN_NAME },
	{ "functions", "Functions", COLUMN_MEMBERS, offsetof(struct category_row, members) },
	{ 0 },
};

static uint32_t category_of(const struct sorter *sorter, const struct matcher *matcher, uint32_t frame)
{
	uint32_t function = sorter->report->labels.of_frame[frame];

	if (!matcher->of_function[function]) {
		uint32_t category = category_set_match(matcher->set, sorter->report->labels.items[function].name);

		matcher->of_function[function] = (category == CATEGORY_NONE ? sorter->other : category) + 1;
	}
	return matcher->of_function[function] - 1;
}

/* No list could name every helper within the kernel, or everything that is inlined into malloc. */
static bool inherits(const struct profile *profile, struct stack stack, size_t at)
{
	const struct frame *frame = profile_frame(profile, stack.frames[at]);

	return at > 0 && (frame->inlined || (frame->kind == FRAME_KERNEL &&
					     profile_frame(profile, stack.frames[at - 1])->kind == FRAME_KERNEL));
}

static struct member_key classify(struct sorter *sorter, struct stack stack)
{
	const struct report *report = sorter->report;

	if (!stack.depth)
		return (struct member_key){ sorter->other, (uint32_t)report->labels.count };
	size_t at = meter_self_position(report->meter, stack);
	struct member_key key = { category_of(sorter, &sorter->own, stack.frames[at]),
				  report->labels.of_frame[stack.frames[at]] };
	while (sorter->builtin && key.category == sorter->other && inherits(report->profile, stack, at))
		key.category = category_of(sorter, &sorter->own, stack.frames[--at]);
	while (sorter->builtin && key.category == sorter->other && at > 0)
		key.category = category_of(sorter, &sorter->entries, stack.frames[--at]);
	return key;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;
	int order = COMPARE(a->key.category, b->key.category);

	order = order ? order : COMPARE(b->weight, a->weight);
	return order ? order : COMPARE(a->key.function, b->key.function);
}

static void list_members(struct sorter *sorter, const struct table *weights)
{
	struct document *document = sorter->report->document;
	AUTO_VEC struct VEC(struct member) members = { 0 };
	const struct label **labels = document_own(document, mem_array(weights->len, sizeof(const struct label *)));
	double *values = document_own(document, mem_array(weights->len, sizeof(*values)));

	for (size_t i = 0; i < weights->len; i++)
		vec_push(&members,
			 { *(const struct member_key *)table_key(weights, i), *(double *)table_value(weights, i) });
	vec_sort(&members, compare_members);
	for (size_t i = 0; i < members.len; i++) {
		struct label_list *list = &sorter->rows.items[members.items[i].key.category].members;

		labels[i] = &sorter->report->labels.items[members.items[i].key.function];
		values[i] = members.items[i].weight;
		if (!list->len++) {
			list->labels = labels + i;
			list->weights = values + i;
			list->shown = sorter->builtin ? SHOWN_MEMBERS : SIZE_MAX;
		}
	}
}

static void add_samples(struct sorter *sorter)
{
	const struct profile *profile = sorter->report->profile;
	AUTO_TABLE struct table weights = TABLE(struct member_key, double);

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct member_key key = classify(sorter, meter_stack(sorter->report->meter, sample));
		struct cost part = meter_sample(sorter->report->meter, sample);

		cost_add(&sorter->rows.items[key.category].cost, &part);
		if (key.category != sorter->other && part.total != 0)
			*(double *)table_put(&weights, &key, NULL) += part.total;
	}
	list_members(sorter, &weights);
}

static void note_unmatched(struct report *report, const struct category_set *set)
{
	struct document *document = report->document;
	size_t count = category_set_pattern_count(set), unmatched = 0;
	AUTO_FREE bool *marks = mem_array(count, sizeof(*marks));

	for (size_t i = 0; i < report->labels.count; i++)
		category_set_mark(set, report->labels.items[i].name, marks);
	for (size_t i = 0; i < count; i++) {
		if (!marks[i] && ++unmatched <= SHOWN_UNMATCHED)
			vec_push(&document->notes,
				 document_printf(document, "The category pattern '%s' matches no function.",
						 category_set_pattern(set, i)));
	}
	if (unmatched > SHOWN_UNMATCHED)
		vec_push(&document->notes, document_printf(document, "Nor do %zu more.", unmatched - SHOWN_UNMATCHED));
}

void view_categories(struct report *report, const struct category_set *set)
{
	struct document *document = report->document;
	AUTO(category_set) builtin = set ? NULL : category_set_builtin(false);
	AUTO(category_set) entries = set ? NULL : category_set_builtin(true);
	AUTO_FREE uint32_t *of_function = mem_array(2 * report->labels.count, sizeof(*of_function));
	struct sorter sorter = {
		report, { set ? set : builtin, of_function }, { entries, of_function + report->labels.count }, !set
	};

	sorter.other = (uint32_t)category_set_count(sorter.own.set);
	for (uint32_t i = 0; i <= sorter.other; i++) {
		const char *name = i < sorter.other ? category_set_name(sorter.own.set, i) : "Other";

		vec_push(&sorter.rows,
			 { .cost.row.label = label_create(document, document_printf(document, "%s", name)) });
	}
	add_samples(&sorter);
	if (set)
		note_unmatched(report, set);
	qsort(sorter.rows.items, sorter.other, sizeof(struct category_row), cost_compare_total);
	/* That nothing fell into one of the user's own categories is news. For a built-in one it is not. */
	size_t kept = sorter.other;
	while (builtin && kept && sorter.rows.items[kept - 1].cost.total == 0)
		kept--;
	sorter.rows.items[kept] = sorter.rows.items[sorter.other];
	document_add_sheet(document, &sorter.rows, document->total != 0 || set ? kept + 1 : 0, .key = "categories",
			   .columns = columns,
			   .title = document_printf(document, "Categories by %s", report_weight_name(report, "self")),
			   .aside = !set);
}
