/* flametap annotate */
#include "annotate/annotate.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "cli/inputs.h"
#include "cli/symbol_options.h"
#include "profile/metrics.h"
#include "profile/names.h"
#include "report/labels.h"
#include "report/listings.h"
#include "report/render.h"

struct annotate_arguments {
	struct annotate_options annotate;
	enum render_format format;
	struct filter_arguments filters;
	struct symbol_options symbols;
};

#define AT(field) offsetof(struct annotate_arguments, field)

static const struct option_row listing_rows[] = {
	{ "asm", 0, NULL, option_flag, AT(annotate.instructions), "Show the instructions too." },
	{ "format", 0, RENDER_FORMAT_NAMES, option_choice, AT(format), "The format of the output (default: text)." },
	{ NULL },
};

static struct error *choose(const struct profile *profile, const struct functions *functions, const char *name,
			    struct u32_vec *chosen)
{
	AUTO_DOCUMENT owner = { 0 };
	struct labels labels = labels_create(&owner, profile, functions, BY_FUNCTION);
	AUTO_FREE bool *marks = mem_array(labels.count, sizeof(*marks));

	labels_find(&labels, name, marks);
	for (uint32_t function = 0; function < labels.count; function++) {
		if (marks[function])
			vec_push(chosen, function);
	}
	AUTO_FREE char *advice = chosen->len ? NULL : names_advice(profile, name);
	return advice ? error_new("no function is called '%s': %s", name, advice) : NULL;
}

/* It fails if no function has what was asked for. */
static struct error *check_listings(const struct profile *profile, const struct listings *listings, const char *name,
				    bool wants_instructions)
{
	if (!listings->list.len)
		return error_new("'%s' has no %s in this profile", name,
				 metric_name(profile, profile_default_metric(profile)));
	vec_each (listing, &listings->list) {
		if (!(wants_instructions ? listing->instructions_problem : listing->lines_problem))
			return NULL;
	}
	const struct code_listing *first = listings->list.items;
	return error_new("cannot show the %s of %s: %s", wants_instructions ? "instructions" : "lines", first->name,
			 wants_instructions ? first->instructions_problem : first->lines_problem);
}

static struct error *run(void *parsed, const struct string_vec *operands, int *status)
{
	struct annotate_arguments *arguments = parsed;
	struct input_options input = { arguments->filters.grouping.metric, inputs_symbols_if_asked(&arguments->symbols),
				       .keeps_addresses = true,
				       .needs_times = span_is_given(&arguments->filters.span) };
	AUTO(profile) profile = NULL;
	AUTO_VEC struct u32_vec chosen = { 0 };
	AUTO_LISTINGS listings = { 0 };
	AUTO_DOCUMENT document = { 0 };

	if (operands->len < 2)
		return error_new("name a profile and a function, as in 'flametap annotate p.json parse'");
	const char *name = vec_last(operands);
	TRY(source_options_check(&arguments->annotate));
	TRY(inputs_read(operands->items, operands->len - 1, &input, &profile));
	double input_samples = profile_total(profile, profile_find_metric(profile, METRIC_SAMPLES));
	TRY(filters_apply(&arguments->filters, &profile));
	AUTO(functions) functions = functions_create(profile);
	TRY(choose(profile, functions, name, &chosen));
	annotate_functions(profile, functions, &chosen, &arguments->annotate, &arguments->symbols, &listings);
	TRY(check_listings(profile, &listings, name, arguments->annotate.instructions));
	listings_report(profile, &listings, input_samples, &document);
	return render_to_stdout(&document, arguments->format);
}

static const struct option_group groups[] = {
	{ "Listing", listing_rows, 0 },
	{ "Listing", source_option_rows, AT(annotate) },
	FILTER_OPTION_GROUPS(AT(filters)),
	{ "Names", debug_file_option_rows, AT(symbols) },
	{ NULL },
};

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's source or instructions, with each one's share",
	.usage = "FILE... FN [--asm] [OPTION...]",
	.description =
		"FN is a function's name, or a glob such as 'parse_*'. Native code needs the binary that was\n"
		"recorded, and a profile that has addresses: .json, .pb.gz, .otlp or perf.data. Other code needs a\n"
		"recording that was made with --lines.\n",
	.examples = "  flametap annotate p.json parse\n"
		    "  flametap annotate p.json parse --asm\n"
		    "  flametap annotate p.json parse --source-dir ~/src/app --debug-dir builds\n",
	.groups = groups,
	.arguments_size = sizeof(struct annotate_arguments),
	.run = run,
};
