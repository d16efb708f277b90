/* --activity: the load over time, and the spans in which it stood out. */
#include "base/clock.h"
#include "profile/metrics.h"
#include "profile/timeline.h"
#include "report/views/views.h"

#include <math.h>

enum { MOST_ROWS = 40, MOST_BINS = 50000, SAMPLES_IN_BIN = 2, USUAL_SPANS = 5, MOST_SPANS = 200, SHOWN_FUNCTIONS = 3 };
/* A span is listed if its load is this many times the mean, and the rest is this many standard errors. */
#define LEAST_RATIO 1.2
#define LEAST_ERRORS 4

struct span_row {
	struct row row;
	double from, to; /* within the profile, and once it is filled, within the recording */
	double total, waiting, cpu_percent, bar;
	struct label_list functions;
};
struct span_vec VEC(struct span_row);

struct member {
	uint32_t function;
	double weight;
};

#define AT(field) offsetof(struct span_row, field)
// clang-format off
#define SPAN_COLUMNS \
	{ "from", "From", COLUMN_MOMENT, AT(from) }, \
	{ "to", "To", COLUMN_MOMENT, AT(to) }, \
	{ "cpu_percent", "CPU", COLUMN_PERCENT, AT(cpu_percent), .needs = HAS_TIME }, \
	{ "total", "Total", COLUMN_WEIGHT, AT(total) }
// clang-format on

static const struct column chart_columns[] = {
	SPAN_COLUMNS,
	{ "waiting", "Waiting", COLUMN_WEIGHT, AT(waiting), .needs = HAS_WAITS },
	{ NULL, "", COLUMN_BAR, AT(bar) },
	{ 0 },
};

static const struct column span_columns[] = {
	SPAN_COLUMNS,
	{ "functions", "Top functions, by self share of the span", COLUMN_MEMBERS, AT(functions) },
	{ 0 },
};

/* The least of 1, 2, 5, 10... milliseconds that is at least this long. */
static double round_width(double least)
{
	double unit = pow(10, floor(log10(fmax(least, NS_PER_MS))));

	return unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
}

/* What one sample on a CPU weighs, and how long it is. */
static struct tick mean_tick(const struct timeline *timeline)
{
	double weight = 0, length = 0, count = 0;

	vec_each (tick, &timeline->profile->timeline) {
		if (timeline->is_wait[tick->sample])
			continue;
		weight += tick->weight;
		length += tick_length(timeline, tick);
		count++;
	}
	return (struct tick){ .at = (uint64_t)fmin(length / fmax(count, 1), 0x1p62),
			      .weight = weight / fmax(count, 1) };
}

static void finish_rows(const struct report *report, struct span_vec *rows, struct tick mean)
{
	double highest = 0;

	vec_each (row, rows)
		highest = fmax(highest, row->total / (row->to - row->from));
	vec_each (row, rows) {
		double load = row->total / (row->to - row->from);

		row->cpu_percent = mean.weight > 0 ? 100 * load *
							     (report->document->unit == UNIT_NANOSECONDS
								      ? 1
								      : (double)mean.at / mean.weight)
						   : 0;
		row->bar = highest > 0 ? load / highest : 0;
		row->from += report->options->origin;
		row->to += report->options->origin;
	}
}

static struct span_vec chart(const struct timeline *timeline, double least_width)
{
	double width = round_width(fmax(timeline->end / MOST_ROWS, least_width));
	/* A sliver at the end would have a load that says nothing, so it joins the row before it. */
	size_t count = (size_t)fmax(1, round(timeline->end / width));
	AUTO_FREE double *busy = timeline_bins(timeline, false, width, count);
	AUTO_FREE double *waiting = timeline_bins(timeline, true, width, count);
	struct span_vec rows = { 0 };

	for (size_t i = 0; i < count; i++)
		vec_push(&rows, { .from = (double)i * width,
				  .to = i + 1 < count ? (double)(i + 1) * width : fmax(timeline->end, 1),
				  .total = busy[i],
				  .waiting = waiting[i] });
	return rows;
}

/* The run of bins that lies furthest above a level, in sum. Bins that are taken are NAN. */
static struct span_row highest_run(const double *bins, size_t count, double level)
{
	struct span_row best = { 0 };
	double sum = 0, best_sum = 0;

	for (size_t i = 0, first = 0; i < count; i++) {
		sum += bins[i] - level;
		if (!(sum > 0)) {
			sum = 0;
			first = i + 1;
		} else if (sum > best_sum) {
			best_sum = sum;
			best = (struct span_row){ .from = (double)first,
						  .to = (double)(i + 1),
						  .total = sum + level * (double)(i + 1 - first) };
		}
	}
	return best;
}

/* The level for each is halfway between the mean and the highest bin that is left, so the highest come first. */
static struct span_vec busiest_spans(const struct timeline *timeline, double width, double sample_weight, size_t most)
{
	size_t count = (size_t)fmax(1, round(timeline->end / width));
	AUTO_FREE double *bins = timeline_bins(timeline, false, width, count);
	struct span_vec spans = { 0 };
	double mean = 0;

	for (size_t i = 0; i < count; i++)
		mean += bins[i] / (double)count;
	for (int round = 0; round < MOST_SPANS && spans.len < most; round++) {
		double peak = 0;

		for (size_t i = 0; i < count; i++)
			peak = fmax(peak, bins[i]);
		struct span_row span = highest_run(bins, count, (mean + peak) / 2);
		double expected = mean * (span.to - span.from);
		if (span.to == 0)
			break;
		for (size_t i = (size_t)span.from; i < (size_t)span.to; i++)
			bins[i] = NAN;
		span.from *= width;
		span.to = span.to < (double)count ? span.to * width : fmax(timeline->end, 1);
		if (span.total >= LEAST_RATIO * expected &&
		    span.total - expected >= LEAST_ERRORS * sqrt(sample_weight * fmax(expected, sample_weight)))
			vec_push(&spans, span);
	}
	return spans;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->function, b->function);
}

static void list_functions(struct report *report, const struct timeline *timeline, struct span_row *span)
{
	const struct profile *profile = report->profile;
	AUTO_FREE struct member *members = mem_array(report->labels.count + 1, sizeof(*members));
	const struct label **labels = document_own(report->document, mem_array(SHOWN_FUNCTIONS, sizeof(void *)));
	double *weights = document_own(report->document, mem_array(SHOWN_FUNCTIONS, sizeof(*weights)));

	span->total = 0;
	vec_each (tick, &profile->timeline) {
		double part = timeline->is_wait[tick->sample] ? 0 : tick_part(timeline, tick, span->from, span->to);

		if (part == 0)
			continue;
		struct stack stack = profile_stack(profile, profile_sample(profile, tick->sample)->stack);
		uint32_t function =
			stack.depth ? report->labels.of_frame[stack.frames[meter_self_position(report->meter, stack)]]
				    : (uint32_t)report->labels.count;
		members[function] = (struct member){ function, members[function].weight + part * tick->weight };
		span->total += part * tick->weight;
	}
	qsort(members, report->labels.count + 1, sizeof(*members), compare_members);
	span->functions = (struct label_list){ labels, weights, .shown = SHOWN_FUNCTIONS, .whole = span->total };
	for (size_t i = 0; i < SHOWN_FUNCTIONS && i <= report->labels.count && members[i].weight > 0; i++) {
		labels[i] = &report->labels.items[members[i].function];
		weights[i] = members[i].weight;
		span->functions.len++;
	}
}

struct error *view_activity(struct report *report)
{
	if (!report->options->activity)
		return NULL;
	TRY(error_wrap(timeline_require(report->profile), "--activity"));
	AUTO_TIMELINE timeline = timeline_init(report->profile);
	struct tick mean = mean_tick(&timeline);
	double width = round_width(
		fmax(timeline.end / MOST_BINS, fmax(SAMPLES_IN_BIN * 0.98 * (double)mean.at, 10 * NS_PER_MS)));
	struct span_vec rows = chart(&timeline, width);
	struct span_vec spans =
		busiest_spans(&timeline, width, mean.weight, report_limit(report, MOST_SPANS, USUAL_SPANS));
	bool is_even = !spans.len;

	if (is_even)
		vec_push(&spans, { .to = fmax(timeline.end, 1) });
	vec_each (span, &spans)
		list_functions(report, &timeline, span);
	finish_rows(report, &rows, mean);
	finish_rows(report, &spans, mean);
	document_add_sheet(report->document, &rows, rows.len, .key = "activity", .title = "Activity",
			   .columns = chart_columns,
			   .footnote = report->document->features & HAS_TIME ? "100% is one CPU." : NULL);
	document_add_sheet(report->document, &spans, spans.len, .key = "busiest", .title = "Busiest spans",
			   .columns = span_columns,
			   .footnote = is_even ? "No span stands out, so this is the whole."
					       : "--from and --to show one in full.");
	return NULL;
}
