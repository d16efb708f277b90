/* Who waited for whom: each side's thread, and the code in it that waited or woke. */
#include "report/views/views.h"

enum { SHOWN_PAIRS = 10 };

struct pair {
	string_id waiter, waker; /* the name of a thread, and of a marker */
	uint32_t waiting, waking; /* lines */
};

struct pair_row {
	struct cost cost;
	const char *waiter, *waker;
	const struct label *waking;
};

#define AT(field) offsetof(struct pair_row, field)

static const struct column columns[] = {
	NAME_KEY,
	{ "percent", "Share", COLUMN_SHARE, COST(total) },
	{ "total", "Total", COLUMN_WEIGHT, COST(total) },
	WAIT_COLUMNS(SHOW_SPLIT),
	{ "thread", "Thread", COLUMN_TEXT, AT(waiter) },
	{ NULL, "Waited in", COLUMN_NAME },
	{ "waker", "Woken by", COLUMN_TEXT, AT(waker) },
	{ "waker_function", "From", COLUMN_NAME, AT(waking) },
	{ "location", "Location", COLUMN_LOCATION, AT(waking) },
	{ 0 },
};

static bool only_wakes(const struct profile *profile, uint32_t number)
{
	const struct frame *frame = profile_frame(profile, number);
	const char *name = profile_string(profile, frame->name);

	return frame->kind == FRAME_MARKER || strstr(name, "wake_up") || strstr(name, "wake_function");
}

/* The waker's own code if the stack has any, or else the kernel function that had a reason to wake. */
static uint32_t find_waking_frame(const struct profile *profile, struct stack waker)
{
	size_t at = waker.depth - 1;

	for (size_t i = waker.depth; i-- > 0;) {
		enum frame_kind kind = profile_frame(profile, waker.frames[i])->kind;

		if (kind != FRAME_KERNEL && kind != FRAME_MARKER)
			return waker.frames[sites_find_caller(profile, waker, i)];
	}
	while (at && only_wakes(profile, waker.frames[at]))
		at--;
	return waker.frames[at];
}

static struct table sum_pairs(const struct report *report, const struct labels *lines)
{
	const struct profile *profile = report->profile;
	struct table sums = TABLE(struct pair, struct cost);

	for (uint32_t number = 0; number < profile->samples.len; number++) {
		const struct sample *sample = profile_sample(profile, number);
		const struct thread *thread = profile_thread(profile, sample->thread);
		struct stack whole = profile_stack(profile, sample->stack), own = meter_stack(report->meter, number);

		if (own.depth == whole.depth)
			continue;
		struct stack waker = { whole.frames + own.depth - 1, whole.depth - own.depth };
		size_t waiting = sites_find_caller(profile, own, meter_self_position(report->meter, own));
		struct pair pair = { thread->tid && thread->tid == thread->pid ? thread->process
									       : (thread->name ?: thread->process),
				     profile_frame(profile, waker.frames[0])->name,
				     lines->of_frame[own.frames[waiting]],
				     lines->of_frame[find_waking_frame(profile, waker)] };
		struct cost part = meter_sample(report->meter, number);
		cost_add(table_put(&sums, &pair, NULL), &part);
	}
	return sums;
}

void view_wakers(struct report *report)
{
	struct VEC(struct pair_row) rows = { 0 };

	if (!meter_has_wakers(report->meter) || report->whole.waiting == 0)
		return;
	struct labels lines = labels_create(report->document, report->profile, report->functions, BY_LINE);
	AUTO_TABLE struct table sums = sum_pairs(report, &lines);
	for (size_t i = 0; i < sums.len; i++) {
		const struct pair *pair = table_key(&sums, i);
		const char *waker = profile_string(report->profile, pair->waker) + strlen(MARKER_WAKER_PREFIX);
		struct cost *cost = table_value(&sums, i);

		cost->row.label = &lines.items[pair->waiting];
		cost_finish(cost);
		vec_push(&rows, { *cost, profile_string(report->profile, pair->waiter),
				  document_own(report->document, mem_copy(waker, strlen(waker) - (*waker != '\0'))),
				  &lines.items[pair->waking] });
	}
	vec_sort(&rows, cost_compare_total);
	document_add_sheet(report->document, &rows, report_limit(report, rows.len, SHOWN_PAIRS), .key = "wakers",
			   .title = "Who waited for whom", .columns = columns, .aside = true);
}
