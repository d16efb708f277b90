#include "formats/read_back.h"

#include "formats/format.h"
#include "formats/input/limits.h"
#include "formats/read.h"

#include <math.h>

/* The most that escaping makes of a name. */
#define ESCAPED_GROWTH 8

static bool has_large_figures(const struct profile *profile)
{
	const struct profile_info *info = &profile->info;
	double sum = fabs(info->taken) + fabs(info->user_stacks) + fabs(info->copied) + fabs(info->period) +
		     fabs(info->frequency) + fabs(profile_tally_total(&info->lost)) +
		     fabs(profile_tally_total(&info->incomplete));

	vec_each (value, &profile->values)
		sum += fabs(*value);
	vec_each (distribution, &profile->distributions)
		sum += fabs(distribution->count) + fabs(distribution->sum) + fabs(distribution->sum_of_squares);
	return !(sum < LIMIT_VALUE / 1e10);
}

static bool has_long_lists(const struct profile *profile)
{
	const struct profile_info *info = &profile->info;

	return profile->metrics.len >= LIMIT_METRICS || info->lost.len + info->incomplete.len + info->notes.len +
									info->lower_bounds.len +
									profile->distributions.len >
								LIMIT_LIST_ITEMS;
}

struct extremes {
	size_t name, depth, frames, line;
};

static size_t size_of(const struct profile *profile, string_id text)
{
	return interner_get(&profile->strings, text).size;
}

static struct extremes find_extremes(const struct profile *profile, bool with_lines)
{
	struct extremes most = { 0 };

	for (string_id text = 1; text < interner_count(&profile->strings); text++)
		most.name = size_of(profile, text) > most.name ? size_of(profile, text) : most.name;
	for (uint32_t i = 1; i < interner_count(&profile->stacks); i++) {
		struct stack stack = profile_stack(profile, i);
		bool may_be_long = with_lines && stack.depth * most.name * ESCAPED_GROWTH > LIMIT_LINE_BYTES;
		size_t line = 0;

		for (size_t level = 0; may_be_long && level < stack.depth; level++) {
			const struct frame *frame = profile_frame(profile, stack.frames[level]);

			line += size_of(profile, frame->name) + (frame->line ? size_of(profile, frame->file) : 0);
		}
		most.line = line > most.line ? line : most.line;
		most.depth = stack.depth > most.depth ? stack.depth : most.depth;
		most.frames += stack.depth;
	}
	return most;
}

static struct error *try_it(const struct profile *profile, profile_writer *write, const struct write_options *options)
{
	AUTO_VEC struct byte_vec bytes = { 0 };
	AUTO(profile) again = NULL;
	struct output *out = output_to_memory(&bytes, OUTPUT_GZIP);
	struct read_request request = { .addresses = true };

	write(profile, options, out);
	TRY(output_finish(out));
	FILE *file = mem_check(fmemopen(bytes.items, bytes.len, "r"));
	struct error *error = read_profile(file, &request, &again);
	fclose(file);
	return error_wrap(error, "flametap could not read it back");
}

struct error *read_back_check(const struct profile *profile, profile_writer *write, const struct write_options *options)
{
	if (write != speedscope_write && write != pprof_write && write != folded_write && write != firefox_write &&
	    write != trace_write && write != otlp_write)
		return NULL;
	struct extremes most = find_extremes(profile, write == folded_write);
	if (most.line > LIMIT_LINE_BYTES)
		return error_new("a line would be longer than the limit of %u MiB: write another format",
				 LIMIT_LINE_BYTES >> 20);
	/* The reader of folded stacks skips such a line, and goes on. */
	for (int metric = 0; write == folded_write && metric < (int)profile->metrics.len; metric++) {
		if (profile_total(profile, metric) > LIMIT_VALUE)
			return error_new("its values add up to more than the limit of %g", LIMIT_VALUE);
	}
	bool is_near_a_limit = most.name * ESCAPED_GROWTH > LIMIT_NAME_BYTES || most.depth >= LIMIT_STACK_DEPTH ||
			       most.line * ESCAPED_GROWTH > LIMIT_LINE_BYTES || most.frames > LIMIT_STORED_FRAMES / 2 ||
			       has_long_lists(profile) || has_large_figures(profile);
	return is_near_a_limit ? try_it(profile, write, options) : NULL;
}
