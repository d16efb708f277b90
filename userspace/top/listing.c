#include "top/listing.h"

#include "profile/merge.h"
#include "profile/names.h"
#include "profile/rewrite.h"

const struct column listing_columns[] = {
	{ NULL, "Self %", COLUMN_SHARE, COST(self) },
	{ NULL, "Self", COLUMN_WEIGHT, COST(self) },
	{ NULL, "Total %", COLUMN_SHARE, COST(total) },
	{ NULL, "Total", COLUMN_WEIGHT, COST(total) },
	{ NULL, "Calls", COLUMN_CALLS, COST(calls), .needs = HAS_CALLS },
	{ NULL, "Allocated", COLUMN_BYTES, COST(bytes), .needs = HAS_BYTES },
	{ NULL, "Waits", COLUMN_COUNT, COST(waits), .needs = HAS_WAITS },
	{ NULL, "", COLUMN_TEXT, offsetof(struct listed, relation) },
	NAME_COLUMNS,
	{ 0 },
};

void bookmark_set(struct bookmark *bookmark, const struct label *label)
{
	free(bookmark->name);
	free(bookmark->location);
	*bookmark = label ? (struct bookmark){ mem_string(label->name), mem_string(label->location) }
			  : (struct bookmark){ 0 };
}

bool bookmark_matches(const struct bookmark *bookmark, const struct label *label)
{
	return bookmark->name && strcmp(bookmark->name, label->name) == 0 &&
	       strcmp(bookmark->location, label->location) == 0;
}

static bool passes_filter(const struct choices *choices, const struct label *label)
{
	const char *text = choices->filter.len ? choices->filter.items : "";

	return names_contain(label->name, text) || names_contain(label->location, text) ||
	       names_contain(label->module, text);
}

struct selection {
	struct labels labels;
	bool *marks;
};

static bool keep_marked(void *opaque, struct translation *translation, uint32_t number, struct sample *result)
{
	const struct selection *selection = opaque;
	const struct labels *labels = &selection->labels;
	const struct sample *sample = profile_sample(translation->from, number);
	struct stack stack = profile_stack(translation->from, sample->stack);
	bool marked = selection->marks[labels->of_thread ? labels->of_thread[sample->thread] : labels->count];

	for (size_t i = 0; labels->of_frame && !marked && i < stack.depth; i++)
		marked = selection->marks[labels->of_frame[stack.frames[i]]];
	if (marked)
		*result = (struct sample){
			translate_thread(translation, *profile_thread(translation->from, sample->thread)),
			translate_stack(translation, stack),
		};
	return marked;
}

/* A copy with the samples of the bookmarked subject, or without one, of those that pass the filter. */
static struct profile *narrow(const struct profile *profile, enum subject by, const struct bookmark *bookmark,
			      const struct choices *choices)
{
	struct profile *copy = profile_create();
	AUTO_DOCUMENT document = { 0 };

	error_report(profile_merge(copy, profile));
	AUTO(functions) functions = functions_create(copy);
	struct selection selection = { labels_create(&document, copy, functions, by) };
	selection.marks = document_own(&document, mem_array(selection.labels.count + 1, sizeof(bool)));
	for (size_t i = 0; i < selection.labels.count; i++) {
		const struct label *label = &selection.labels.items[i];

		selection.marks[i] = bookmark->name ? bookmark_matches(bookmark, label) : passes_filter(choices, label);
	}
	selection.marks[selection.labels.count] = !bookmark->name && choices->filter.len <= 1;
	profile_rewrite(&copy, keep_marked, &selection);
	return copy;
}

static void add_sorted(struct listing *listing, const struct choices *choices, const struct cost_vec *costs,
		       const char *relation)
{
	size_t start = listing->rows.len;

	vec_each (cost, costs) {
		if ((cost->total == 0 && cost->calls == 0 && cost->bytes == 0) ||
		    !passes_filter(choices, cost->row.label))
			continue;
		vec_push(&listing->rows, { *cost, relation });
		vec_last(&listing->rows).cost.row.heat = report_heat(&listing->report, cost->self);
	}
	if (listing->rows.len > start)
		qsort(listing->rows.items + start, listing->rows.len - start, sizeof(struct listed),
		      relation || choices->sort == SORT_BY_TOTAL ? cost_compare_total : cost_compare_self);
}

/* The cost of the calls between `function` and each of its callers (step -1) or callees (step 1). The self cost of a
 * call is that of the function called. */
static struct cost_vec measure_calls(const struct report *report, uint32_t function, int step)
{
	const struct labels *labels = &report->labels;
	AUTO_FREE uint32_t *seen_in = mem_array(labels->count, sizeof(*seen_in));
	struct cost_vec costs = { 0 };

	for (size_t i = 0; i < labels->count; i++)
		vec_push(&costs, { .row.label = &labels->items[i] });
	for (uint32_t sample = 0; sample < report->profile->samples.len; sample++) {
		struct stack stack = meter_stack(report->meter, sample);

		for (size_t callee = stack.depth; callee-- > 1;) {
			uint32_t other = labels->of_frame[stack.frames[callee - (step < 0)]];

			if (labels->of_frame[stack.frames[callee - (step > 0)]] != function)
				continue;
			struct cost part = meter_sample(report->meter, sample);
			costs.items[other].self += meter_self_position(report->meter, stack) == callee ? part.total : 0;
			if (seen_in[other] != sample + 1)
				cost_add(&costs.items[other], &part);
			seen_in[other] = sample + 1;
		}
	}
	return costs;
}

static void add_neighbours(struct listing *listing, const struct choices *choices)
{
	struct report *report = &listing->report;

	for (uint32_t function = 0; function < report->labels.count; function++) {
		if (!bookmark_matches(&choices->function, &report->labels.items[function]))
			continue;
		AUTO_VEC struct cost_vec callers = measure_calls(report, function, -1);
		AUTO_VEC struct cost_vec callees = measure_calls(report, function, 1);
		vec_push(&listing->rows, { report_costs(report)->items[function], "itself" });
		add_sorted(listing, choices, &callers, "called by");
		add_sorted(listing, choices, &callees, "calls");
		return;
	}
}

struct listing *listing_create(const struct profile *profile, const struct choices *choices)
{
	struct listing *listing = mem_alloc(sizeof(*listing));

	if (choices->process.name)
		profile = listing->narrowed = narrow(profile, BY_PROCESS, &choices->process, choices);
	listing->report = report_init(profile, &listing->options, &listing->document);
	heading_add_totals(&listing->report);
	if (choices->function.name) {
		add_neighbours(listing, choices);
		return listing;
	}
	struct labels labels = labels_create(&listing->document, profile, listing->report.functions, choices->by);
	AUTO_VEC struct cost_vec costs = meter_costs(listing->report.meter, &labels);
	add_sorted(listing, choices, &costs, NULL);
	return listing;
}

void listing_destroy(struct listing *listing)
{
	if (!listing)
		return;
	vec_free(&listing->rows);
	report_deinit(&listing->report);
	document_deinit(&listing->document);
	profile_destroy(listing->narrowed);
	free(listing);
}

struct profile *listing_extract(const struct listing *listing, const struct choices *choices)
{
	return narrow(listing->report.profile, choices->by, &choices->function, choices);
}
