#include "report/report.h"

#include "report/views/views.h"

/* Each looks at the options, and adds nothing if it was not asked for. */
static view *const views[] = { view_threads, view_inclusive, view_callers,   view_call_graph,
			       view_stacks,  view_tree,	     view_histogram, view_activity };

static void add_overview(struct report *report)
{
	const struct report_options *options = report->options;
	struct document *document = report->document;

	view_top(report);
	/* The categories were asked for, and the functions were not. */
	vec_last(&document->sheets).aside = options->categories;
	view_counted(report);
	view_waits(report);
	view_wakers(report);
	view_allocations(report);
	view_arguments(report);
	if (!options->categories && !options->no_categories)
		view_categories(report, NULL);
}

struct error *report_build(const struct profile *profile, const struct report_options *options,
			   struct document *document)
{
	AUTO_REPORT report = report_init(profile, options, document);

	heading_add_totals(&report);
	for (size_t i = 0; i < ARRAY_LEN(views); i++)
		TRY(views[i](&report));
	if (!document->sheets.len)
		add_overview(&report);
	if (options->categories)
		view_categories(&report, options->categories);
	heading_add_warnings(&report);
	heading_add_notes(&report);
	return NULL;
}
