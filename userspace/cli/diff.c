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
enum { FORMAT_FOLDED = RENDER_JSON + 1, FORMAT_SVG, FORMAT_HTML };

struct diff_arguments {
	struct changes_options changes;
	bool absolute;
	struct string_vec sides[DIFF_SIDES];
	int format;
	struct string_vec outputs;
	struct write_options write;
	struct filter_arguments filters;
	struct symbol_options symbols;
};

struct run {
	const struct diff_arguments *arguments;
	struct diff_input_vec inputs; /* one, when a file has both counts */
	struct diff *diff;
};

#define AT(field) offsetof(struct diff_arguments, field)

static const struct option_row comparison_rows[] = {
	{ "before", 0, "FILE...", option_list, AT(sides[DIFF_BEFORE]),
	  "The runs before the change. With several on a side, their mean is compared and their spread is the noise." },
	{ "after", 0, "FILE...", option_list, AT(sides[DIFF_AFTER]), "The runs after it." },
	{ "absolute", 0, NULL, option_flag, AT(absolute), "Compare amounts, not shares of each profile's total." },
	{ "fail-above", 0, "POINTS", option_number, AT(changes.fail_above),
	  "Exit with 1 if a function's self or total share grew by more percentage points than this." },
	{ "significant", 0, NULL, option_flag, AT(changes.significant),
	  "With --fail-above: count only changes beyond noise, allowing for the number of functions." },
	{ "top", 'n', "N", option_count, AT(changes.top), "Show N rows in each table, or all for 0 (default: 10)." },
	{ NULL },
};

static const struct option_row output_rows[] = {
	{ "format", 0, RENDER_FORMAT_NAMES "|folded|svg|html", option_choice, AT(format),
	  "What goes to standard output (default: text)." },
	{ "output", 'o', "FILE", option_strings, AT(outputs),
	  "Also write a flame graph coloured by change (.svg, .html) or two-count folded stacks (.folded); may be "
	  "repeated." },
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
	vec_each (input, &run->inputs)
		profile_destroy(input->profile);
	vec_free(&run->inputs);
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
	if (writer && writer->write == flame_write_html)
		return FORMAT_HTML;
	return writer && writer->write == flame_write_svg ? FORMAT_SVG : -1;
}

static struct error *check_outputs(const struct diff_arguments *arguments)
{
	vec_each (path, &arguments->outputs) {
		if (!is_stdout(*path) && format_of(*path) < 0)
			return error_new(
				"cannot write %s: a diff is written as .html, .svg or .folded; for a table, use "
				"--format and redirect the output",
				*path);
		TRY(destination_check(*path));
	}
	return NULL;
}

static struct error *list_inputs(struct run *run, const struct string_vec *operands)
{
	const struct string_vec *sides = run->arguments->sides;

	for (int side = 0; side < DIFF_SIDES; side++) {
		vec_each (path, &sides[side])
			vec_push(&run->inputs, { *path, side });
	}
	if (run->inputs.len && (operands->len || !sides[DIFF_BEFORE].len || !sides[DIFF_AFTER].len))
		return error_new(
			"--before and --after go together, each followed by its files, and with no other file");
	if (!run->inputs.len && (operands->len < 1 || operands->len > DIFF_SIDES))
		return error_new(
			"name two profiles, BEFORE and AFTER, or one file of two-count folded stacks; for several "
			"runs a side, use --before and --after");
	for (size_t i = 0; i < operands->len; i++)
		vec_push(&run->inputs, { operands->items[i], i });
	return NULL;
}

static struct error *compare_columns(struct run *run)
{
	struct diff_input *input = run->inputs.items;

	TRY(inputs_read(&input->name, 1, &(struct input_options){ 0 }, &input->profile));
	TRY(filters_apply(&run->arguments->filters, &input->profile));
	run->diff = diff_from_two_counts(input->profile, run->arguments->absolute);
	return run->diff ? NULL
			 : error_new("%s is one profile, not two-count folded stacks: name BEFORE and AFTER",
				     input->name);
}

static struct error *compare_files(struct run *run)
{
	const struct filter_arguments *filters = &run->arguments->filters;
	struct input_options options = { filters->grouping.metric, inputs_symbols_if_asked(&run->arguments->symbols),
					 .needs_times = span_is_given(&filters->span) };

	vec_each (input, &run->inputs)
		TRY(inputs_read(&input->name, 1, &options, &input->profile));
	TRY(filters_apply_to_runs(filters, &run->inputs));
	return diff_create(run->inputs.items, run->inputs.len, run->arguments->absolute, &run->diff);
}

/* True if the samples of all runs each stand for the same time. */
static bool samples_are_time(const struct run *run)
{
	vec_each (input, &run->inputs) {
		const struct profile *profile = input->profile;

		if (profile->info.period <= 0 || profile->info.period != run->inputs.items[0].profile->info.period ||
		    profile_find_metric(profile, METRIC_WAITS) >= 0 || profile_find_metric(profile, METRIC_SAMPLES) < 0)
			return false;
	}
	return !run->arguments->filters.grouping.metric &&
	       strcmp(profile_string(run->diff->profile, run->diff->metric), METRIC_TIME) == 0;
}

/* Readers of folded stacks take the counts for samples, so they are samples wherever that is true to the times. */
static struct error *write_folded(const struct run *run, struct output *out)
{
	AUTO(diff) counted = NULL;

	if (samples_are_time(run)) {
		vec_each (input, &run->inputs)
			TRY(metric_select(input->profile, METRIC_SAMPLES));
		TRY(diff_create(run->inputs.items, run->inputs.len, true, &counted));
	}
	folded_write((counted ? counted : run->diff)->profile, &run->arguments->write, out);
	return NULL;
}

static struct error *write_file(const struct run *run, const char *path, int format)
{
	AUTO(output) out = NULL;

	TRY(output_open(path, text_ends_with(path, ".gz") ? OUTPUT_GZIP : 0, &out));
	if (format == FORMAT_FOLDED)
		TRY(write_folded(run, out));
	else
		flame_write_diff(run->diff, &run->arguments->write.flame, format == FORMAT_HTML, out);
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

	if (arguments->changes.significant && arguments->changes.fail_above < 0)
		return error_new("--significant goes with --fail-above");
	TRY(list_inputs(&run, operands));
	TRY(check_outputs(arguments));
	TRY(run.inputs.len == 1 ? compare_columns(&run) : compare_files(&run));
	for (int side = 0; side < DIFF_SIDES; side++) {
		const char *name = (side == DIFF_BEFORE ? run.inputs.items[0] : vec_last(&run.inputs)).name;
		size_t count = run.diff->run_count[side];

		arguments->changes.names[side] =
			count > 1 ? document_printf(&document, "%zu runs, such as %s", count, name) : name;
	}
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
	.usage = "BEFORE AFTER [OPTION...]\n--before FILE... --after FILE... [OPTION...]\nTWO-COUNT.folded [OPTION...]",
	.description =
		"Lists the functions whose self and total share changed most, with new and vanished ones. A change\n"
		"that chance alone could give is marked as within noise.\n",
	.examples = "  flametap diff old.json new.json                   what changed\n"
		    "  flametap diff old.json new.json -o diff.html      and a picture of it\n"
		    "  flametap diff --before main-*.json --after pr-*.json --fail-above 1 --significant    for CI\n",
	.groups = groups,
	.defaults = &(const struct diff_arguments){ .changes = { .top = 10, .fail_above = -1 } },
	.arguments_size = sizeof(struct diff_arguments),
	.run = run_diff,
};
