/* The values that an argument had, from --count-calls FN:argN. */
#include "base/text.h"
#include "report/views/views.h"

#include <math.h>

struct argument_row {
	struct row row;
	double argument, count, mean, deviation;
};

struct bucket_row {
	struct row row;
	double argument, low, high, count, all, bar;
	const char *range;
};
struct bucket_vec VEC(struct bucket_row);

#define ARGUMENT(field) offsetof(struct argument_row, field)
#define BUCKET(field) offsetof(struct bucket_row, field)

static const struct column argument_columns[] = {
	NAME_KEY,
	{ "argument", NULL, COLUMN_INDEX, ARGUMENT(argument) },
	{ "count", NULL, COLUMN_COUNT, ARGUMENT(count) },
	{ "mean", NULL, COLUMN_COUNT, ARGUMENT(mean) },
	{ "stddev", NULL, COLUMN_COUNT, ARGUMENT(deviation) },
	{ "location", NULL, COLUMN_LOCATION },
	{ 0 },
};

static const struct column bucket_columns[] = {
	NAME_KEY,
	{ "argument", NULL, COLUMN_INDEX, BUCKET(argument) },
	{ "low", NULL, COLUMN_COUNT, BUCKET(low) },
	{ "high", NULL, COLUMN_COUNT, BUCKET(high) },
	{ NULL, "Value", COLUMN_TEXT, BUCKET(range) },
	{ "count", "Calls", COLUMN_COUNT, BUCKET(count) },
	{ "percent", "Share", COLUMN_SHARE, BUCKET(count), BUCKET(all) },
	{ NULL, "Distribution", COLUMN_BAR, BUCKET(bar) },
	{ 0 },
};

static const char *range_text(struct document *document, double low, double high)
{
	if (isnan(low))
		return "0 or less";
	if (low == high)
		return "1";
	return document_printf(document, "%s to %s", text_count(low).text, text_count(high).text);
}

static void add_buckets(struct document *document, struct bucket_vec *rows, const struct distribution *distribution,
			const struct argument_row *argument)
{
	const char *group = document_printf(document, "%s, argument %u: %s calls, mean %s, standard deviation %s",
					    argument->row.label->qualified, distribution->argument,
					    text_count(argument->count).text, text_count(argument->mean).text,
					    text_count(argument->deviation).text);
	double highest = 0;

	for (int i = 0; i < DISTRIBUTION_BUCKETS; i++)
		highest = fmax(highest, distribution->buckets[i]);
	for (int i = 0; i < DISTRIBUTION_BUCKETS; i++) {
		double count = distribution->buckets[i];
		double low = i ? ldexp(1, i - 1) : NAN;
		double high = ldexp(1, i) - 1;

		if (count > 0)
			vec_push(rows, { { argument->row.label, .group = group },
					 argument->argument,
					 low,
					 high,
					 count,
					 argument->count,
					 count / highest,
					 range_text(document, low, high) });
	}
}

void view_arguments(struct report *report)
{
	struct VEC(struct argument_row) arguments = { 0 };
	struct bucket_vec buckets = { 0 };

	if (!report->profile->distributions.len)
		return;
	vec_each (values, &report->profile->distributions) {
		struct argument_row row = {
			.row.label = &report->labels.items[report->labels.of_frame[values->frame]],
			.argument = values->argument,
			.count = values->count,
			.mean = values->count > 0 ? values->sum / values->count : NAN,
			.deviation = cost_deviation(values->count, values->sum, values->sum_of_squares),
		};

		vec_push(&arguments, row);
		add_buckets(report->document, &buckets, values, &row);
	}
	document_add_sheet(report->document, &arguments, arguments.len, .key = "arguments", .columns = argument_columns,
			   .aside = true, .for_programs = true);
	document_add_sheet(report->document, &buckets, buckets.len, .key = "argument_buckets",
			   .columns = bucket_columns, .aside = true);
}
