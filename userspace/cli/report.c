/* flametap report */
#include "report/report.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/symbol_options.h"
#include "formats/input/source.h"
#include "report/render.h"

#include <errno.h>

#define MAX_CATEGORIES_MIB 16

struct report_arguments {
	struct report_options report;
	const char *categories;
	enum render_format format;
	struct filter_arguments filters;
	struct symbol_options symbols;
};

#define AT(field) offsetof(struct report_arguments, field)

static const struct option_row view_rows[] = {
	{ "list-threads", 0, NULL, option_flag, AT(report.list_threads), "Each thread's samples, time and share." },
	{ "inclusive", 'i', "FN[,FN...]", option_strings, AT(report.inclusive),
	  "The time with each function anywhere on the stack." },
	{ "categories", 'c', "FILE", option_string, AT(categories),
	  "Self time by category, from JSON such as {\"parsing\": [\"lex\", \"parse_*\"]}." },
	{ "callers", 0, "FN", option_string, AT(report.callers),
	  "The heaviest chains that lead to FN, in each thread." },
	{ "call-graph", 0, "FN", option_string, AT(report.call_graph), "FN's time, its callers and its callees." },
	{ "full", 0, NULL, option_flag, AT(report.full), "Every distinct stack." },
	{ "tree", 0, NULL, option_flag, AT(report.tree), "The call tree." },
	{ "activity", 0, NULL, option_flag, AT(report.activity),
	  "CPU over time, and the busiest spans with their top functions. It needs a timeline." },
	{ "histogram", 0, NULL, option_flag, AT(report.histogram),
	  "Each function's total and self time, with the share of each that ran as JIT-compiled code." },
	{ NULL },
};

static const struct option_row shape_rows[] = {
	{ "top", 'n', "N", option_count, AT(report.top),
	  "Show N rows, or all for 0. The default is 20 functions, 5 chains or spans, and all rows of other views." },
	{ "sort", 0, "self|total", option_choice, AT(report.sort), "The order of the functions (default: self)." },
	{ "by", 0, SUBJECT_NAMES, option_choice, AT(report.by), "What a row stands for (default: function)." },
	{ "split", 0, NULL, option_flag, AT(report.split), "Split total time into user, kernel and waiting." },
	{ "depth", 0, "N", option_count, AT(report.depth),
	  "Frames in a chain beside FN (default: 5), or levels of the tree; 0 for all." },
	{ "threshold", 0, "PERCENT", option_number, AT(report.threshold),
	  "With --tree: hide nodes under this share of their parent (default: 1)." },
	{ "invert", 0, NULL, option_flag, AT(report.invert), "With --tree: start from the leaves." },
	{ "no-categories", 0, NULL, option_flag, AT(report.no_categories), "Leave out the built-in categories." },
	{ "format", 0, RENDER_FORMAT_NAMES, option_choice, AT(format), "The format of the output (default: text)." },
	{ NULL },
};

static struct error *check(const struct report_arguments *arguments)
{
	const struct report_options *report = &arguments->report;
	bool has_other_view = report->list_threads || report->inclusive.len || report->callers || report->call_graph ||
			      report->full || report->tree || report->activity;

	if (report->invert && !report->tree)
		return error_new("--invert goes with --tree");
	if (report->by != BY_FUNCTION && has_other_view && !report->histogram)
		return error_new("--by goes with the default view and --histogram");
	if (report->threshold > 100)
		return error_new("--threshold is a percentage: give 0 to 100");
	return NULL;
}

/* It is read as profiles are, so that a byte order mark or UTF-16 does no harm. */
static struct error *read_categories(const char *path, struct category_set **set)
{
	FILE *file = fopen(path, "rbe");
	AUTO_VEC struct byte_vec text = { 0 };
	struct source source;
	struct text_span chunk;

	if (!file)
		return error_new("%s: check the path and its permissions", strerror(errno));
	source_init(&source, file);
	vec_reserve(&text, 1);
	while (text.len >> 20 < MAX_CATEGORIES_MIB && source_chunk(&source, &chunk))
		vec_append(&text, chunk.bytes, chunk.size);
	struct error *error = TAKE(source.error);
	source_deinit(&source);
	fclose(file);
	if (!error && text.len >> 20 >= MAX_CATEGORIES_MIB)
		return error_new("it is larger than %d MiB: is it a profile?", MAX_CATEGORIES_MIB);
	return error ? error : category_set_parse(text.items, text.len, set);
}

static struct error *run(void *parsed, const struct string_vec *operands, int *status)
{
	struct report_arguments *arguments = parsed;
	AUTO(category_set) categories = NULL;
	AUTO(profile) profile = NULL;
	AUTO_DOCUMENT document = { 0 };

	TRY(check(arguments));
	if (arguments->categories)
		TRY(error_wrap(read_categories(arguments->categories, &categories), "cannot read the categories in %s",
			       arguments->categories));
	arguments->symbols.lines = arguments->report.by == BY_LINE;
	struct input_options input = { arguments->filters.grouping.metric, inputs_symbols_if_asked(&arguments->symbols),
				       .needs_times =
					       arguments->report.activity || span_is_given(&arguments->filters.span),
				       .needs_lines = arguments->symbols.lines };
	TRY(inputs_read(operands->items, operands->len, &input, &profile));
	arguments->report.categories = categories;
	arguments->report.input_samples = profile_total(profile, profile_find_metric(profile, METRIC_SAMPLES));
	TRY(span_start(&arguments->filters.span, profile, &arguments->report.origin));
	TRY(filters_apply(&arguments->filters, &profile));
	TRY(report_build(profile, &arguments->report, &document));
	return render_to_stdout(&document, arguments->format);
}

static const struct option_group groups[] = {
	{ "Views", view_rows, 0 },
	{ "Shape", shape_rows, 0 },
	FILTER_OPTION_GROUPS(AT(filters)),
	{ "Names", debug_file_option_rows, AT(symbols) },
	{ NULL },
};

const struct command report_command = {
	.name = "report",
	.summary = "Answer questions about a profile: hot functions, callers, threads, the call tree",
	.usage = "FILE... [OPTION...]",
	.description =
		"Reads whatever 'flametap convert' reads, and merges several files. With no view chosen, it shows the\n"
		"top functions by self time. FN is a function's name, or a glob such as 'parse_*'.\n",
	.examples = "  flametap report p.json                       the hottest functions\n"
		    "  flametap report p.json --callers malloc      who calls malloc\n"
		    "  flametap report p.json --tree -t worker      the call tree of the worker threads\n"
		    "  flametap report p.json --by module           the time in each binary and library\n"
		    "  flametap report p.json -n 0 --format json    every function, for a script\n",
	.groups = groups,
	.defaults = &(const struct report_arguments){ .report = REPORT_DEFAULT_OPTIONS },
	.arguments_size = sizeof(struct report_arguments),
	.run = run,
};
