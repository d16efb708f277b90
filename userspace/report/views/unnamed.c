/* An address says little, but the function with a name that it works for says much. */
#include "profile/addresses.h"
#include "report/views/views.h"

#include <math.h>

struct row_caller {
	uint32_t row, function;
};

/* `row_of` has the row of each function plus 1, or 0. A recursive function counts once, at its innermost call. */
static void weigh_callers(const struct report *report, const uint32_t *row_of, size_t count, struct table *weights)
{
	const struct profile *profile = report->profile;
	AUTO_FREE bool *is_named = mem_array(profile->frames.len, sizeof(*is_named));
	AUTO_FREE uint32_t *seen_in = mem_array(count, sizeof(*seen_in));
	AUTO_VEC struct u32_vec waiting = { 0 };

	for (uint32_t i = 0; i < profile->frames.len; i++) {
		const struct frame *frame = profile_frame(profile, i);

		is_named[i] = frame->kind != FRAME_MARKER && profile_string(profile, frame->name)[0] != '[';
	}
	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct stack stack = meter_stack(report->meter, sample);

		waiting.len = 0;
		for (size_t i = stack.depth; i-- > 0;) {
			uint32_t function = report->functions->of_frame[stack.frames[i]];
			uint32_t row = row_of[function];

			if (row && seen_in[row - 1] != sample + 1) {
				seen_in[row - 1] = sample + 1;
				vec_push(&waiting, row - 1);
			}
			for (; waiting.len && is_named[stack.frames[i]]; waiting.len--)
				*(double *)table_put(weights, &(struct row_caller){ vec_last(&waiting), function },
						     NULL) += profile_value(profile, sample, report->metric);
		}
	}
}

void unnamed_find_callers(struct report *report, struct cost *rows, size_t count)
{
	const struct functions *functions = report->functions;
	AUTO_FREE uint32_t *row_of = mem_array(functions->count + 1, sizeof(*row_of));
	AUTO_TABLE struct table weights = TABLE(struct row_caller, double);

	for (size_t i = 0; i < count; i++) {
		size_t function = (size_t)(rows[i].row.label - report->labels.items);

		if (function < functions->count &&
		    profile_frame_is_unnamed(report->profile,
					     profile_frame(report->profile, functions->frame[function]))) {
			row_of[function] = (uint32_t)i + 1;
			report->document->features |= HAS_UNNAMED;
		}
	}
	if (!(report->document->features & HAS_UNNAMED))
		return;
	weigh_callers(report, row_of, count, &weights);
	for (size_t i = 0; i < weights.len; i++) {
		const struct row_caller *key = table_key(&weights, i);
		const char *name = report->labels.items[key->function].name;
		double weight = *(double *)table_value(&weights, i);
		struct cost *cost = &rows[key->row];

		if (weight > 0 && (!cost->named_caller || weight > cost->under_named_caller ||
				   (weight == cost->under_named_caller && strcmp(name, cost->named_caller) < 0))) {
			cost->named_caller = name;
			cost->under_named_caller = weight;
		}
	}
	for (struct cost *cost = rows; cost < rows + count; cost++) {
		double percent = round(100 * cost->under_named_caller / cost->total);

		if (cost->named_caller)
			cost->row.whereabouts =
				percent < 100 ? document_printf(report->document, "%.0f%% under %s", percent,
								cost->named_caller)
					      : document_printf(report->document, "under %s", cost->named_caller);
	}
}
