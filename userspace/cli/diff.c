/* flametap diff */
#include "base/destination.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/symbol_options.h"
#include "cli/writers.h"
#include "flame/flame.h"
#include "profile/metrics.h"
#include "report/changes.h"
#include "report/render.h"

/* The formats of tables, and then those of files. */
enum { FORMAT_FOLDED = RENDER_JSON + 1, FORMAT_SVG };

struct diff_arguments {
	struct changes_options changes;
	bool absolute;
	int format;
	struct string_vec outputs;
	struct write_options write;
	struct filter_arguments filters;
	struct symbol_options symbols;
};

struct run {
	const struct diff_arguments *arguments;
	struct profile *profiles[DIFF_SIDES]; /* the second is NULL when one file has both counts */
	struct diff *diff;
};

#define AT(field) offsetof(struct diff_arguments, field)

static const struct option_row comparison_rows[] = {
	{ "absolute", 0, NULL, option_flag, AT(absolute), "Compare amounts, not shares of each profile's total." },
	{ "fail-above", 0, "POINTS", option_number, AT(changes.fail_above),
	  "Exit with 1 if a function's self or total share grew by more percentage points than this." },
	{ "top", 'n', "N", option_count, AT(changes.top), "Show N rows in each table, or all for 0 (default: 10)." },
	{ NULL },
};

static const struct option_row output_rows[] = {
	{ "format", 0, RENDER_FORMAT_NAMES "|folded|svg", option_choice, AT(format),
	  "What goes to standard output (default: text)." },
	{ "output", 'o', "FILE", option_strings, AT(outputs),
	  "Also write a flame graph coloured by change (.svg) or two-count folded stacks (.folded); may be repeated." },
	{ "title", 0, "TEXT", option_string, AT(write.flame.title), "The title of the flame graph." },
	{ "icicle", 0, NULL, option_flag, AT(write.flame.icicle), "Flame graph: put the root at the top." },
	{ "invert", 0, NULL, option_flag, AT(write.flame.invert), "Flame graph: merge stacks from their leaves." },
	{ "min-width", 0, "PIXELS", option_min_width, AT(write.flame.min_width),
	  "Flame graph: leave out frames narrower than this; 0 draws them all." },
	{ NULL },
};

static void run_deinit(struct run *run)
{
	diff_destroy(run->diff);
	profile_destroy(run->profiles[DIFF_BEFORE]);
	profile_destroy(run->profiles[DIFF_AFTER]);
}

static bool is_stdout(const char *path)
{
	return strcmp(path, "-") == 0;
}

/* A format of files, or -1. */
static int format_of(const char *path)
{
	const struct writer *writer = writer_by_path(path);

	if (writer && writer->write == folded_write)
		return FORMAT_FOLDED;
	return writer && writer->write == flame_write_svg ? FORMAT_SVG : -1;
}

static struct error *check_outputs(const struct diff_arguments *arguments)
{
	vec_each (path, &arguments->outputs) {
		if (!is_stdout(*path) && format_of(*path) < 0)
			return error_new("cannot write %s: a diff is written as .svg or .folded; for a table, use "
					 "--format and redirect the output",
					 *path);
		TRY(destination_check(*path));
	}
	return NULL;
}

static struct error *compare_columns(struct run *run, const char *path)
{
	struct profile **profile = &run->profiles[DIFF_BEFORE];

	TRY(inputs_read(&path, 1, &(struct input_options){ 0 }, profile));
	TRY(filters_apply(&run->arguments->filters, profile));
	run->diff = diff_from_two_counts(*profile, run->arguments->absolute);
	return run->diff ? NULL
			 : error_new("%s is one profile, not two-count folded stacks: name BEFORE and AFTER", path);
}

static struct error *compare_files(struct run *run, const char *const *paths)
{
	const struct filter_arguments *filters = &run->arguments->filters;
	struct profile **profiles = run->profiles;
	struct input_options input = { filters->grouping.metric, inputs_symbols_if_asked(&run->arguments->symbols) };

	for (int side = 0; side < DIFF_SIDES; side++)
		TRY(inputs_read(&paths[side], 1, &input, &profiles[side]));
	TRY(filters_apply_to_pair(filters, &profiles[DIFF_BEFORE], &profiles[DIFF_AFTER]));
	return error_wrap(
		diff_create(profiles[DIFF_BEFORE], profiles[DIFF_AFTER], run->arguments->absolute, &run->diff),
		"cannot compare %s with %s", paths[DIFF_BEFORE], paths[DIFF_AFTER]);
}

/* True if the samples of both sides each stand for the same time. */
static bool samples_are_time(const struct run *run)
{
	const struct profile *before = run->profiles[DIFF_BEFORE];
	const struct profile *after = run->profiles[DIFF_AFTER];

	return after && !run->arguments->filters.grouping.metric && run->diff->samples[DIFF_BEFORE] > 0 &&
	       run->diff->samples[DIFF_AFTER] > 0 && before->info.period > 0 &&
	       before->info.period == after->info.period &&
	       strcmp(profile_string(run->diff->profile, run->diff->metric), METRIC_TIME) == 0 &&
	       profile_find_metric(before, METRIC_WAITS) < 0 && profile_find_metric(after, METRIC_WAITS) < 0;
}

/* Readers of folded stacks take the counts for samples, so they are samples wherever that is true to the times. */
static struct error *write_folded(const struct run *run, struct output *out)
{
	AUTO(diff) counted = NULL;

	if (samples_are_time(run)) {
		for (int side = 0; side < DIFF_SIDES; side++)
			TRY(metric_select(run->profiles[side], METRIC_SAMPLES));
		TRY(diff_create(run->profiles[DIFF_BEFORE], run->profiles[DIFF_AFTER], true, &counted));
	}
	folded_write((counted ? counted : run->diff)->profile, &run->arguments->write, out);
	return NULL;
}

static struct error *write_file(const struct run *run, const char *path, int format)
{
	AUTO(output) out = NULL;

	TRY(output_open(path, text_ends_with(path, ".gz") ? OUTPUT_GZIP : 0, &out));
	if (format == FORMAT_SVG)
		flame_write_diff(run->diff, &run->arguments->write.flame, out);
	else
		TRY(write_folded(run, out));
	TRY(output_finish(TAKE(out)));
	if (!is_stdout(path))
		notice("wrote %s", path);
	return NULL;
}

static struct error *run_diff(void *parsed, const struct string_vec *operands, int *status)
{
	struct diff_arguments *arguments = parsed;
	CLEANUP(run_deinit) struct run run = { arguments };
	AUTO_DOCUMENT document = { 0 };

	if (operands->len < 1 || operands->len > DIFF_SIDES)
		return error_new("name two profiles, BEFORE and AFTER, or one file of two-count folded stacks");
	TRY(check_outputs(arguments));
	TRY(operands->len == 1 ? compare_columns(&run, operands->items[0]) : compare_files(&run, operands->items));
	arguments->changes.names[DIFF_BEFORE] = operands->items[0];
	arguments->changes.names[DIFF_AFTER] = vec_last(operands);
	const char *failure = changes_build(run.diff, &arguments->changes, &document);
	vec_each (path, &arguments->outputs) {
		if (!is_stdout(*path))
			TRY(write_file(&run, *path, format_of(*path)));
	}
	TRY(arguments->format >= FORMAT_FOLDED ? write_file(&run, "-", arguments->format)
					       : render_to_stdout(&document, arguments->format));
	if (failure) {
		notice("%s", failure);
		*status = 1;
	}
	return NULL;
}

static const struct option_group groups[] = {
	{ "Comparison", comparison_rows, 0 },
	{ "Output", output_rows, 0 },
	FILTER_OPTION_GROUPS(AT(filters)),
	{ "Names", debug_file_option_rows, AT(symbols) },
	{ NULL },
};

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two profiles, as tables or as a flame graph",
	.usage = "BEFORE AFTER [OPTION...]\nTWO-COUNT.folded [OPTION...]",
	.description =
		"Lists the functions whose self and total share changed most, with new and vanished ones. A change\n"
		"that sampling alone could give is marked as within noise.\n",
	.examples = "  flametap diff old.json new.json                   what changed\n"
		    "  flametap diff old.json new.json -o diff.svg       and a picture of it\n"
		    "  flametap diff main.json pr.json --fail-above 5    for CI\n",
	.groups = groups,
	.defaults = &(const struct diff_arguments){ .changes = { .top = 10, .fail_above = -1 } },
	.arguments_size = sizeof(struct diff_arguments),
	.run = run_diff,
};
