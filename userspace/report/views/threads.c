#include "report/views/views.h"

struct thread_row {
	struct cost cost;
	double pid, tid;
	const char *process, *thread;
};

#define AT(field) offsetof(struct thread_row, field)

static const struct column columns[] = {
	NAME_KEY,
	{ "samples", "Samples", COLUMN_COUNT, COST(samples), 0, HAS_SAMPLES, SHOW_SAMPLES },
	{ "total", "Total", COLUMN_WEIGHT, COST(total) },
	{ "percent", "Share", COLUMN_SHARE, COST(total) },
	SPLIT_COLUMNS,
	{ "calls", "Calls", COLUMN_CALLS, COST(calls), .needs = HAS_CALLS },
	{ "bytes", "Allocated", COLUMN_BYTES, COST(bytes), .needs = HAS_BYTES },
	WAIT_COLUMNS(0),
	{ "pid", NULL, COLUMN_ID, AT(pid) },
	{ "tid", NULL, COLUMN_ID, AT(tid) },
	{ "process", NULL, COLUMN_TEXT, AT(process) },
	{ "thread", NULL, COLUMN_TEXT, AT(thread) },
	{ NULL, "Thread", COLUMN_NAME },
	{ 0 },
};

struct error *view_threads(struct report *report)
{
	const struct profile *profile = report->profile;
	struct VEC(struct thread_row) rows = { 0 };

	if (!report->options->list_threads)
		return NULL;
	struct labels labels = labels_create(report->document, profile, report->functions, BY_THREAD);
	AUTO_VEC struct cost_vec costs = meter_costs(report->meter, &labels);
	for (uint32_t i = 0; i < profile->threads.len; i++) {
		const struct thread *thread = profile_thread(profile, i);

		vec_push(&rows, { costs.items[i], thread->pid, thread->tid, profile_string(profile, thread->process),
				  profile_string(profile, thread->name) });
	}
	vec_sort(&rows, cost_compare_total);
	size_t shown = report_limit(report, rows.len, 0);
	document_add_sheet(report->document, &rows, shown, .key = "threads", .title = "Threads", .columns = columns,
			   .footnote = report_more(report, shown, rows.len));
	return NULL;
}
