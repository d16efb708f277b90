/* flametap symbolize */
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/symbol_options.h"

struct symbolize_arguments {
	struct output_arguments outputs;
	struct symbol_options symbols;
};

static struct error *run(void *parsed, const struct string_vec *operands, int *status)
{
	struct symbolize_arguments *arguments = parsed;
	struct input_options input = { .symbols = &arguments->symbols };
	AUTO(profile) profile = NULL;

	if (!arguments->outputs.paths.len)
		return error_new("there is nothing to write: add -o FILE, as in "
				 "'flametap symbolize p.json --debug-dir builds -o named.json'");
	TRY(outputs_check(&arguments->outputs));
	arguments->outputs.symbols = &arguments->symbols;
	input.keeps_addresses = outputs_keep_addresses(&arguments->outputs);
	input.needs_times = outputs_have_time_axis(&arguments->outputs);
	TRY(inputs_read(operands->items, operands->len, &input, &profile));
	arguments->outputs.write.lines = arguments->symbols.lines || profile->info.naming & NAMING_LINES;
	if (!outputs_write(&arguments->outputs, profile, false))
		*status = EXIT_TROUBLE;
	return NULL;
}

static const struct option_group groups[] = {
	SYMBOL_OPTION_GROUPS(offsetof(struct symbolize_arguments, symbols)),
	{ "Output", output_option_rows, offsetof(struct symbolize_arguments, outputs) },
	{ NULL },
};

const struct command symbolize_command = {
	.name = "symbolize",
	.summary = "Name the frames of stripped programs in a profile, from their debug files",
	.usage = "FILE... [--debug-dir DIR]... [--debuginfod] -o OUT [OPTION...]",
	.description =
		"Reads profiles that have addresses: our speedscope files, pprof, OTLP and perf.data. It needs\n"
		"neither root nor the programs, uses only files with the right build ID, and says what is still\n"
		"unnamed. Names are spelled with the options of the recording, and any that are given here.\n",
	.examples = "  flametap symbolize p.json --debug-dir builds -o named.json -o named.svg\n"
		    "  flametap symbolize cpu.pb.gz --debuginfod --lines -o named.pb.gz\n",
	.groups = groups,
	.arguments_size = sizeof(struct symbolize_arguments),
	.run = run,
};
