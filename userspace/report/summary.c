#include "report/summary.h"

#include "base/text.h"
#include "report/render.h"
#include "report/views/views.h"

#include <math.h>

enum { HOTTEST = 10, SHOWN_SITES = 5, SHOWN_CAUSES = 5 };

static int compare_tallies(const void *left, const void *right)
{
	return COMPARE(((const struct tally *)right)->count, ((const struct tally *)left)->count);
}

static void add_causes(const struct report *report, const struct tally_vec *tallies, const char *verdict, size_t limit)
{
	struct document *document = report->document;
	AUTO_VEC struct tally_vec sorted = { 0 };
	double rest = 0;

	vec_append(&sorted, tallies->items, tallies->len);
	vec_sort(&sorted, compare_tallies);
	vec_each (tally, &sorted) {
		if (tally >= sorted.items + limit || tally->count == 0) {
			rest += tally->count;
			continue;
		}
		vec_push(&document->closing,
			 document_printf(document, "  %s %s: %s%s%s", text_count(tally->count).text, verdict,
					 profile_string(report->profile, tally->cause), tally->module ? ", in " : "",
					 profile_string(report->profile, tally->module)));
	}
	if (rest > 0)
		vec_push(&document->closing, document_printf(document, "  %s %s for other causes or in other modules",
							     text_count(rest).text, verdict));
}

static void add_accounts(const struct report *report)
{
	const struct profile_info *info = &report->profile->info;
	struct document *document = report->document;
	double lost = profile_tally_total(&info->lost);
	double whole = info->user_stacks - profile_tally_total(&info->incomplete);

	vec_push(&document->closing,
		 document_printf(document, "Samples: %s taken, %s reported, %s lost", text_count(info->taken).text,
				 text_count(info->taken - lost).text, text_count(lost).text));
	add_causes(report, &info->lost, "lost", info->lost.len);
	if (info->user_stacks <= 0)
		return;
	/* Rounded down, so that 100% means all of them. */
	vec_push(&document->closing,
		 document_printf(document, "Stacks: %.1f%% whole (%s of %s), %.1f%% finished from a copy",
				 floor(1000 * whole / info->user_stacks) / 10, text_count(whole).text,
				 text_count(info->user_stacks).text, 100 * info->copied / info->user_stacks));
	add_causes(report, &info->incomplete, "incomplete", SHOWN_CAUSES);
}

static void add_hottest(struct report *report)
{
	view_top(report);
	struct sheet *sheet = &vec_last(&report->document->sheets);
	const struct cost *rows = sheet->rows;

	while (sheet->row_count && rows[sheet->row_count - 1].self == 0)
		sheet->row_count--;
	sheet->title = NULL;
	sheet->footnote = NULL;
}

char *summary_text(const struct profile *profile)
{
	struct report_options options = { .top = HOTTEST };
	AUTO_DOCUMENT document = { 0 };
	AUTO_REPORT report = report_init(profile, &options, &document);

	/* The tables after the first have those columns, and no terminal is wide enough for them all. */
	document.features &= ~(unsigned)SHOW_DETAIL;
	heading_add_totals(&report);
	add_hottest(&report);
	view_counted(&report);
	options.top = SHOWN_SITES;
	view_waits(&report);
	view_wakers(&report);
	view_allocations(&report);
	view_arguments(&report);
	add_accounts(&report);
	heading_add_notes(&report);
	return render_to_memory(&document, render_style_for(STDERR_FILENO)).items;
}
