#include "profile/metrics.h"
#include "report/views/views.h"

static bool has(const struct profile *profile, const char *metric)
{
	return profile_find_metric(profile, metric) >= 0;
}

static unsigned find_features(const struct report *report)
{
	const struct profile *profile = report->profile;
	const char *weight = metric_name(profile, report->metric);
	unsigned features = SHOW_DETAIL;

	if (has(profile, METRIC_SAMPLES))
		features |= HAS_SAMPLES | (strcmp(weight, METRIC_SAMPLES) != 0 ? SHOW_SAMPLES : 0);
	if (has(profile, METRIC_TIME))
		features |= HAS_TIME | (strcmp(weight, METRIC_TIME) != 0 ? HAS_OTHER_TIME : 0);
	features |= has(profile, METRIC_CALLS) ? HAS_CALLS : 0;
	if (has(profile, METRIC_BYTES))
		features |= HAS_BYTES | (has(profile, METRIC_ALLOCATIONS) ? HAS_SIZES : 0);
	if (has(profile, METRIC_HELD))
		features |= HAS_HELD | (strcmp(weight, METRIC_HELD) != 0 ? SHOW_HELD : 0);
	features |= report->whole.waits > 0 ? HAS_WAITS : 0;
	features |= profile_has_tiers(profile) ? HAS_TIERS : 0;
	return features | (report->options->split ? SHOW_SPLIT : 0);
}

struct report report_init(const struct profile *profile, const struct report_options *options,
			  struct document *document)
{
	struct report report = { profile, options, document, profile_default_metric(profile) };

	report.functions = functions_create(profile);
	report.labels = labels_create(document, profile, report.functions, BY_FUNCTION);
	report.meter = meter_create(profile, report.metric);
	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct cost part = meter_sample(report.meter, sample);

		cost_add(&report.whole, &part);
	}
	document->unit = report.metric < 0 ? UNIT_COUNT : profile->metrics.items[report.metric].unit;
	document->total = report.whole.total;
	document->features = find_features(&report);
	return report;
}

void report_deinit(struct report *report)
{
	functions_destroy(report->functions);
	meter_destroy(report->meter);
	vec_free(&report->costs);
}

const struct cost_vec *report_costs(struct report *report)
{
	if (!report->costs.len)
		report->costs = meter_costs(report->meter, &report->labels);
	return &report->costs;
}

size_t report_limit(const struct report *report, size_t count, size_t usual)
{
	uint64_t top = report->options->top == REPORT_DEFAULT ? usual : report->options->top;

	return top && top < count ? top : count;
}

const char *report_weight_name(const struct report *report, const char *adjective)
{
	return document_printf(report->document, "%s %s", adjective, metric_name(report->profile, report->metric));
}

const char *report_weight_text(const struct report *report, double weight)
{
	return document_printf(report->document, "%s (%.1f%%)", metric_text(report->document->unit, weight).text,
			       report->whole.total != 0 ? 100 * weight / report->whole.total : 0);
}

const char *report_more(const struct report *report, size_t shown, size_t count)
{
	if (shown >= count)
		return NULL;
	return document_printf(report->document, "%s more: --top 0 shows all.",
			       text_count((double)(count - shown)).text);
}

float report_heat(const struct report *report, double weight)
{
	return report->whole.total > 0 ? (float)(weight / report->whole.total) : 0;
}
