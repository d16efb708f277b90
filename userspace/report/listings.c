#include "report/listings.h"

#include "report/views/views.h"

#include <inttypes.h>
#include <math.h>

struct code_row {
	struct row row;
	double self, total; /* NAN for none, which people see as a blank */
	double function_self, function_total;
	double line;
	const char *function, *file, *address, *inlined;
};
struct code_rows VEC(struct code_row);

#define AT(field) offsetof(struct code_row, field)
// clang-format off
#define CODE_COLUMNS \
	{ "function", NULL, COLUMN_TEXT, AT(function) }, \
	{ "file", NULL, COLUMN_TEXT, AT(file) }, \
	{ "self_percent", "Self %", COLUMN_SHARE, AT(self), AT(function_self), .is_sparse = true }, \
	{ "self", NULL, COLUMN_WEIGHT, AT(self) }, \
	{ "total_percent", "Total %", COLUMN_SHARE, AT(total), AT(function_total), .is_sparse = true }, \
	{ "total", "Total", COLUMN_WEIGHT, AT(total), .is_sparse = true }, \
	{ "line", "Line", COLUMN_ID, AT(line), .is_sparse = true }
// clang-format on

static const struct column line_columns[] = { CODE_COLUMNS, { "text", "Source", COLUMN_NAME }, { 0 } };

static const struct column instruction_columns[] = {
	CODE_COLUMNS,
	{ "address", "Address", COLUMN_TEXT, AT(address) },
	{ "text", "Instruction", COLUMN_NAME },
	{ "inlined", "Inlined from", COLUMN_TEXT, AT(inlined) },
	{ 0 },
};

static const char *heading_of(const struct report *report, const struct code_listing *listing, const char *place)
{
	return document_printf(report->document, "%s in %s: self %s, total %s", listing->name, place,
			       report_weight_text(report, listing->weight.self),
			       report_weight_text(report, listing->weight.total));
}

static struct code_row row_of(const struct report *report, const struct code_listing *listing,
			      struct listing_weight weight, uint32_t line, const char *text, const char *group)
{
	float heat = (float)(weight.total / listing->weight.total);

	return (struct code_row){
		.row = { label_create(report->document, text), .group = group, .heat = heat },
		.self = weight.self > 0 ? weight.self : NAN,
		.total = weight.total > 0 ? weight.total : NAN,
		.function_self = listing->weight.self,
		.function_total = listing->weight.total,
		.line = line,
		.function = listing->name,
		.file = listing->file,
	};
}

static void add_lines(const struct report *report, const struct code_listing *listing, struct code_rows *rows)
{
	const char *group = heading_of(report, listing, listing->path ? listing->path : listing->file);

	vec_each (line, &listing->lines)
		vec_push(rows,
			 row_of(report, listing, line->weight, line->number, line->text ? line->text : "", group));
	if (listing->lines.len && listing->unplaced.total > 0)
		vec_push(rows, row_of(report, listing, listing->unplaced, 0, LISTING_UNPLACED, group));
}

static void add_instructions(const struct report *report, const struct code_listing *listing, struct code_rows *rows)
{
	const char *group = heading_of(report, listing, listing->module);

	vec_each (instruction, &listing->instructions) {
		vec_push(rows,
			 row_of(report, listing, instruction->weight, instruction->line, instruction->text, group));
		vec_last(rows).address = document_printf(report->document, "0x%" PRIx64, instruction->address);
		vec_last(rows).inlined = instruction->inlined;
	}
}

static void add_note(struct document *document, const char *text)
{
	vec_each (note, &document->notes) {
		if (strcmp(*note, text) == 0)
			return;
	}
	vec_push(&document->notes, text);
}

void listings_report(const struct profile *profile, const struct listings *listings, double input_samples,
		     struct document *document)
{
	struct report_options options = REPORT_DEFAULT_OPTIONS;

	options.input_samples = input_samples;
	AUTO_REPORT report = report_init(profile, &options, document);
	struct code_rows lines = { 0 };
	struct code_rows instructions = { 0 };

	heading_add_totals(&report);
	vec_each (listing, &listings->list) {
		add_lines(&report, listing, &lines);
		add_instructions(&report, listing, &instructions);
		vec_each (note, &listing->notes)
			add_note(document, *note);
		if (listing->lines_problem)
			add_note(document, document_printf(document, "%s has no lines: %s.", listing->name,
							   listing->lines_problem));
		if (listing->instructions_problem)
			add_note(document, document_printf(document, "%s has no instructions: %s.", listing->name,
							   listing->instructions_problem));
	}
	document_add_sheet(document, &lines, lines.len, .key = "lines", .columns = line_columns,
			   .aside = instructions.len);
	document_add_sheet(document, &instructions, instructions.len, .key = "instructions",
			   .columns = instruction_columns, .aside = !instructions.len);
	vec_push(&document->closing,
		 "Shares are of the function. Self is its own code, with what was inlined; total has its calls too.");
	heading_add_warnings(&report);
	heading_add_notes(&report);
}
