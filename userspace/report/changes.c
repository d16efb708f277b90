#include "report/changes.h"

#include "profile/metrics.h"
#include "profile/noise.h"
#include "report/views/views.h"

#include <math.h>

/* Shares that are equal on paper can differ by this many points after rounding. */
#define EPSILON 1e-9
/* How often equal sides may fail under --significant, for all functions together. */
#define FALSE_ALARMS 0.01

/* Of a function's self or total cost. */
struct change {
	double value[DIFF_SIDES], percent[DIFF_SIDES];
	double difference, points, chance;
	bool is_noise;
};

struct change_row {
	struct row row;
	struct change self, total;
	struct change shown; /* one of the two, in a sheet for people */
	const char *status;
	bool is_listed; /* in one of those sheets */
};
struct change_vec VEC(struct change_row);

struct comparison {
	const struct diff *diff;
	const struct changes_options *options;
	struct document *document;
	struct change_vec rows; /* one for each function that has a cost on either side */
};

#define AT(field) offsetof(struct change_row, field)

static const struct column program_columns[] = {
	NAME_KEY,
	{ "status", NULL, COLUMN_TEXT, AT(status) },
	{ "self_before", NULL, COLUMN_WEIGHT, AT(self.value[DIFF_BEFORE]) },
	{ "self_after", NULL, COLUMN_WEIGHT, AT(self.value[DIFF_AFTER]) },
	{ "self_percent_before", NULL, COLUMN_PERCENT, AT(self.percent[DIFF_BEFORE]) },
	{ "self_percent_after", NULL, COLUMN_PERCENT, AT(self.percent[DIFF_AFTER]) },
	{ "self_change", NULL, COLUMN_CHANGE, AT(self.points) },
	{ "self_noise", NULL, COLUMN_FLAG, AT(self.is_noise) },
	{ "total_before", NULL, COLUMN_WEIGHT, AT(total.value[DIFF_BEFORE]) },
	{ "total_after", NULL, COLUMN_WEIGHT, AT(total.value[DIFF_AFTER]) },
	{ "total_percent_before", NULL, COLUMN_PERCENT, AT(total.percent[DIFF_BEFORE]) },
	{ "total_percent_after", NULL, COLUMN_PERCENT, AT(total.percent[DIFF_AFTER]) },
	{ "total_change", NULL, COLUMN_CHANGE, AT(total.points) },
	{ "total_noise", NULL, COLUMN_FLAG, AT(total.is_noise) },
	{ "location", NULL, COLUMN_LOCATION },
	{ 0 },
};

static const struct column share_columns[] = {
	{ NULL, "Before", COLUMN_PERCENT, AT(shown.percent[DIFF_BEFORE]) },
	{ NULL, "After", COLUMN_PERCENT, AT(shown.percent[DIFF_AFTER]) },
	{ NULL, "Points", COLUMN_CHANGE, AT(shown.points) },
	NAME_COLUMNS,
	{ 0 },
};

static const struct column absolute_columns[] = {
	{ NULL, "Before", COLUMN_WEIGHT, AT(shown.value[DIFF_BEFORE]) },
	{ NULL, "After", COLUMN_WEIGHT, AT(shown.value[DIFF_AFTER]) },
	{ NULL, "Change", COLUMN_WEIGHT_CHANGE, AT(shown.difference) },
	{ NULL, "Points", COLUMN_CHANGE, AT(shown.points) },
	NAME_COLUMNS,
	{ 0 },
};

/* `values` has one for each run. */
static struct change measure(const struct diff *diff, const double *values)
{
	struct change change = { .chance = noise_chance(diff, values) };

	for (size_t i = 0; i < diff->runs.len; i++)
		change.value[diff->runs.items[i].side] += values[i] / (double)diff->run_count[diff->runs.items[i].side];
	change.difference = change.value[DIFF_AFTER] - change.value[DIFF_BEFORE];
	for (int side = 0; side < DIFF_SIDES; side++)
		change.percent[side] = diff->total[side] > 0 ? 100 * change.value[side] / diff->total[side] : 0;
	change.points = diff_points(diff, change.value[DIFF_BEFORE], change.value[DIFF_AFTER]);
	change.points = fabs(change.points) < EPSILON ? 0 : change.points;
	change.is_noise = change.chance >= NOISE_USUAL_CHANCE;
	return change;
}

static bool came_or_went(const struct change_row *row)
{
	return row->total.value[DIFF_BEFORE] == 0 || row->total.value[DIFF_AFTER] == 0;
}

static void add_row(struct comparison *comparison, const struct label *label, const double *selves,
		    const double *totals)
{
	struct change_row row = { { label }, measure(comparison->diff, selves), measure(comparison->diff, totals) };

	if (came_or_went(&row))
		row.status = row.total.value[DIFF_BEFORE] == 0 ? "new" : "vanished";
	else
		row.status = row.self.points == 0 && row.total.points == 0 ? "unchanged" : "changed";
	if (row.total.value[DIFF_BEFORE] != 0 || row.total.value[DIFF_AFTER] != 0)
		vec_push(&comparison->rows, row);
}

static void add_rows(struct comparison *comparison)
{
	const struct diff *diff = comparison->diff;
	AUTO(functions) functions = functions_create(diff->profile);
	struct labels labels = labels_create(comparison->document, diff->profile, functions, BY_FUNCTION);
	size_t runs = diff->runs.len;
	AUTO_FREE double *selves = mem_array(labels.count + 1, runs * sizeof(double));
	AUTO_FREE double *totals = mem_array(labels.count + 1, runs * sizeof(double));

	for (size_t run = 0; run < runs; run++) {
		AUTO(meter) meter = meter_create(diff->profile, diff->runs.items[run].metric);
		AUTO_VEC struct cost_vec costs = meter_costs(meter, &labels);

		for (size_t i = 0; i < costs.len; i++) {
			selves[i * runs + run] = costs.items[i].self;
			totals[i * runs + run] = costs.items[i].total;
		}
	}
	for (size_t i = 0; i <= labels.count; i++)
		add_row(comparison, &labels.items[i], &selves[i * runs], &totals[i * runs]);
}

/* Labels lie in one array, in the order of their names. */
static int compare_shown(const void *left, const void *right)
{
	const struct change_row *a = left;
	const struct change_row *b = right;
	int order = COMPARE(fabs(b->shown.points), fabs(a->shown.points));

	order = order ? order : COMPARE(b->shown.points, a->shown.points);
	return order ? order : COMPARE(a->row.label, b->row.label);
}

enum listing { LIST_SELF, LIST_TOTAL, LIST_REST };

static void add_listing(struct comparison *comparison, enum listing listing, const char *title)
{
	struct document *document = comparison->document;
	uint64_t top = comparison->options->top;
	struct change_vec rows = { 0 };
	size_t count = 0;

	vec_each (row, &comparison->rows)
		row->shown = listing == LIST_SELF ? row->self : row->total;
	vec_sort(&comparison->rows, compare_shown);
	vec_each (row, &comparison->rows) {
		if (listing == LIST_REST ? row->is_listed || !came_or_went(row) : row->shown.points == 0)
			continue;
		if (count++ >= top && top)
			continue;
		row->is_listed = true;
		vec_push(&rows, *row);
		if (came_or_went(row))
			vec_last(&rows).row.remark = document_printf(document, "(%s%s)", row->status,
								     row->shown.is_noise ? ", within noise" : "");
		else if (row->shown.is_noise)
			vec_last(&rows).row.remark = "(within noise)";
	}
	const char *footnote = count || listing == LIST_REST ? NULL : "None.";
	if (rows.len < count)
		footnote = document_printf(document, "%s more: --top 0 shows all.",
					   text_count((double)(count - rows.len)).text);
	document_add_sheet(document, &rows, rows.len, .title = title, .footnote = footnote,
			   .columns = comparison->diff->absolute ? absolute_columns : share_columns);
}

/* Programs get the functions that people see, in one table. */
static void add_program_sheet(struct comparison *comparison)
{
	struct change_vec rows = { 0 };

	vec_each (row, &comparison->rows) {
		row->shown = fabs(row->self.points) >= fabs(row->total.points) ? row->self : row->total;
		if (row->is_listed || !comparison->options->top)
			vec_push(&rows, *row);
	}
	vec_sort(&rows, compare_shown);
	document_add_sheet(comparison->document, &rows, rows.len, .key = "functions", .columns = program_columns,
			   .for_programs = true);
}

static void add_heading(const struct comparison *comparison)
{
	static const char *const keys[DIFF_SIDES][3] = { { "total_before", "samples_before", "runs_before" },
							 { "total_after", "samples_after", "runs_after" } };
	const struct diff *diff = comparison->diff;
	struct document *document = comparison->document;
	const char *metric = profile_string(diff->profile, diff->metric);

	vec_push(&document->fields, { "unit", heading_unit_name(diff->profile, DIFF_AFTER, metric) });
	vec_push(&document->fields, { "metric", metric });
	vec_push(&document->fields, { "comparison", diff->absolute ? "absolute" : "normalized" });
	for (int side = 0; side < DIFF_SIDES; side++) {
		bool tells_samples = diff->samples[side] > 0 && strcmp(metric, METRIC_SAMPLES) != 0;

		vec_push(&document->fields,
			 { keys[side][0], .number = document_weight_for_programs(document, diff->total[side]) });
		vec_push(&document->fields,
			 { keys[side][1], .number = diff->samples[side] > 0 ? diff->samples[side] : NAN });
		vec_push(&document->fields, { keys[side][2], .number = (double)diff->run_count[side] });
		vec_push(&document->heading,
			 document_printf(document, "%s %s, %s %s: %s%s", side == DIFF_BEFORE ? "Before:" : "After: ",
					 comparison->options->names[side], diff->run_count[side] > 1 ? "mean" : "total",
					 metric, metric_text(document->unit, diff->total[side]).text,
					 tells_samples ? document_printf(document, " in %s samples",
									 text_count(diff->samples[side]).text)
						       : ""));
	}
	vec_push(&document->heading, diff->absolute
					     ? "Points are percent of the total before."
					     : "Shares are of each side's own total. --absolute compares the amounts.");
	if (diff->runs.len > DIFF_SIDES)
		vec_push(&document->heading, "Noise is judged by the spread between runs.");
	vec_each (note, &diff->profile->info.notes)
		vec_push(&document->notes, profile_string(diff->profile, *note));
}

static bool could_pass(const struct change *change, double limit)
{
	return change->percent[DIFF_BEFORE] + change->percent[DIFF_AFTER] > limit;
}

/* Bonferroni's correction. A function that is too small to pass the limit, or whose total is its self or the whole,
 * adds no chance of a false alarm. */
static double greatest_chance(const struct comparison *comparison, double limit)
{
	double tests = 0;

	vec_each (row, &comparison->rows) {
		const double *self = row->self.value, *total = row->total.value;

		tests += could_pass(&row->self, limit);
		tests += could_pass(&row->total, limit) &&
			 (self[DIFF_BEFORE] != total[DIFF_BEFORE] || self[DIFF_AFTER] != total[DIFF_AFTER]) &&
			 (comparison->diff->absolute || row->total.points != 0);
	}
	return FALSE_ALARMS / fmax(tests, 1);
}

static double counted_points(const struct change *change, double greatest_chance)
{
	return change->chance <= greatest_chance ? change->points : -INFINITY;
}

static const char *find_failure(const struct comparison *comparison)
{
	double limit = comparison->options->fail_above + EPSILON;
	double chance = comparison->options->significant ? greatest_chance(comparison, limit) : 1;
	const struct change_row *worst = NULL;
	const struct change *worst_change = NULL;
	size_t count = 0;

	vec_each (row, &comparison->rows) {
		const struct change *change = counted_points(&row->self, chance) >= counted_points(&row->total, chance)
						      ? &row->self
						      : &row->total;
		bool fails = counted_points(change, chance) > limit;

		count += fails;
		/* Callers grow with the function that is to blame, which is the one whose own share grew. */
		if (fails && (!worst || row->self.points > worst->self.points)) {
			worst = row;
			worst_change = change;
		}
	}
	if (!worst)
		return NULL;
	return document_printf(
		comparison->document, "the %s share of %s grew by %.2f points%s, more than the %g allowed%s",
		worst_change == &worst->self ? "self" : "total", worst->row.label->qualified, worst_change->points,
		worst_change->is_noise ? " (within noise)" : "", comparison->options->fail_above,
		count > 1 ? document_printf(comparison->document, "; %zu functions are over the limit", count) : "");
}

const char *changes_build(const struct diff *diff, const struct changes_options *options, struct document *document)
{
	struct comparison comparison = { diff, options, document };
	const char *what = diff->absolute ? profile_string(diff->profile, diff->metric) : "share";

	document->unit = diff->profile->metrics.items[DIFF_AFTER].unit;
	add_heading(&comparison);
	add_rows(&comparison);
	add_listing(&comparison, LIST_SELF, document_printf(document, "Largest changes in self %s", what));
	add_listing(&comparison, LIST_TOTAL, document_printf(document, "Largest changes in total %s", what));
	add_listing(&comparison, LIST_REST, "Other new and vanished functions");
	add_program_sheet(&comparison);
	const char *failure = options->fail_above >= 0 ? find_failure(&comparison) : NULL;
	vec_free(&comparison.rows);
	return failure;
}
