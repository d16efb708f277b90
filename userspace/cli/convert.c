#include "cli/command.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/symbol_options.h"

struct convert_arguments {
	struct output_arguments outputs;
	struct filter_arguments filters;
	struct symbol_options symbols;
	bool timeline;
};

static const struct option_row convert_option_rows[] = {
	{ "lines", 0, NULL, option_flag, offsetof(struct write_options, lines),
	  "In folded stacks, write \"name (file:line)\" where the executing line is known." },
	{ 0 },
};

static const struct option_row input_option_rows[] = {
	{ "timeline", 0, NULL, option_flag, offsetof(struct convert_arguments, timeline),
	  "Keep the time of each sample of a perf.data file, which takes memory for each." },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Output", output_option_rows, offsetof(struct convert_arguments, outputs) },
	{ "Output", convert_option_rows, offsetof(struct convert_arguments, outputs.write) },
	{ "Output", input_option_rows, 0 },
	FILTER_OPTION_GROUPS(offsetof(struct convert_arguments, filters)),
	{ "Names", debug_file_option_rows, offsetof(struct convert_arguments, symbols) },
	{ 0 },
};

static struct error *run(void *parsed, const struct string_vec *operands, int *status)
{
	struct convert_arguments *arguments = parsed;
	AUTO(profile) profile = NULL;

	if (!arguments->outputs.paths.len)
		return error_new("there is nothing to write: add -o FILE, as in 'flametap convert p.json -o p.svg'");
	TRY(outputs_check(&arguments->outputs));
	arguments->outputs.symbols = &arguments->symbols;
	arguments->symbols.lines = arguments->outputs.write.lines;
	struct input_options input = { arguments->filters.grouping.metric, inputs_symbols_if_asked(&arguments->symbols),
				       outputs_keep_addresses(&arguments->outputs),
				       outputs_have_time_axis(&arguments->outputs) || arguments->timeline ||
					       span_is_given(&arguments->filters.span),
				       arguments->symbols.lines };
	TRY(inputs_read(operands->items, operands->len, &input, &profile));
	TRY(filters_apply(&arguments->filters, &profile));
	if (!outputs_write(&arguments->outputs, profile, false))
		*status = EXIT_TROUBLE;
	return NULL;
}

const struct command convert_command = {
	.name = "convert",
	.summary = "Convert profiles to other formats, and merge them",
	.usage = "FILE... -o OUT [-o OUT]... [OPTION...]",
	.description =
		"Reads speedscope JSON, folded stacks, pprof, OTLP, the Firefox Profiler's JSON, Chrome's trace\n"
		"events, perf.data, the text of 'perf script' and V8's .cpuprofile, each also with gzip, and tells\n"
		"them apart by their content. - is standard input. Several files are merged into one.\n",
	.examples = "  flametap convert p.json -o p.html -o p.pb.gz\n"
		    "  flametap convert web-*.pb.gz --group-by name -o fleet.svg\n"
		    "  flametap convert perf.data -o perf.svg\n"
		    "  flametap convert p.json --focus '^handle' -o - --format folded\n",
	.groups = groups,
	.arguments_size = sizeof(struct convert_arguments),
	.run = run,
};
