/* The views whose rows are chains of calls: --callers, --call-graph and --full. */
#include "profile/names.h"
#include "report/views/views.h"

enum { USUAL_CHAINS = 5, USUAL_DEPTH = 5 };

/* A chain is interned as these words and then its functions. */
enum { WORD_THREAD, WORD_CUT_BEFORE, WORD_CUT_AFTER, HEADER_WORDS };

struct chain_row {
	struct row row;
	double weight, samples;
	double function_weight, thread_weight; /* of the function asked for: in all, and in this thread */
	struct interned words;
	const char *thread;
	struct label_list chain;
};
struct chain_vec VEC(struct chain_row);

struct chains {
	struct report *report;
	struct interner interner;
	struct chain_vec rows; /* one for each chain in the interner */
	struct u32_vec words;
};

#define AT(field) offsetof(struct chain_row, field)
#define AUTO_CHAINS CLEANUP(chains_deinit) struct chains
// clang-format off
#define WEIGHT_COLUMNS \
	{ "samples", "Samples", COLUMN_COUNT, AT(samples), 0, HAS_SAMPLES, SHOW_SAMPLES }, \
	{ "total", "Total", COLUMN_WEIGHT, AT(weight) }, \
	{ "percent", "Of all", COLUMN_SHARE, AT(weight) }
// clang-format on

static void chains_deinit(struct chains *chains)
{
	interner_deinit(&chains->interner);
	vec_free(&chains->rows);
	vec_free(&chains->words);
}

/* Adds a sample to the chain of its frames from `start` up to `end`. */
static void chains_add(struct chains *chains, uint32_t sample, struct stack stack, uint32_t thread, size_t start,
		       size_t end, bool callees)
{
	const struct report *report = chains->report;
	struct cost cost = meter_sample(report->meter, sample);

	if (cost.total == 0)
		return;
	chains->words.len = 0;
	vec_append(&chains->words, ((uint32_t[]){ thread, !callees && start > 0, callees && end < stack.depth }),
		   HEADER_WORDS);
	for (size_t i = start; i < end; i++)
		vec_push(&chains->words, report->labels.of_frame[stack.frames[i]]);
	if (start == end)
		vec_push(&chains->words, (uint32_t)report->labels.count);
	uint32_t id = interner_add(&chains->interner, chains->words.items, chains->words.len * sizeof(uint32_t));
	if (id > chains->rows.len)
		vec_push(&chains->rows, { .words = interner_get(&chains->interner, id) });
	chains->rows.items[id - 1].weight += cost.total;
	chains->rows.items[id - 1].samples += cost.samples;
}

static uint32_t word(const struct chain_row *row, size_t i)
{
	return ((const uint32_t *)row->words.bytes)[i];
}

static int compare_chains(const void *left, const void *right)
{
	const struct chain_row *a = left;
	const struct chain_row *b = right;
	int order = COMPARE(b->thread_weight, a->thread_weight);

	order = order ? order : COMPARE(word(a, WORD_THREAD), word(b, WORD_THREAD));
	order = order ? order : COMPARE(b->weight, a->weight);
	for (size_t i = 1;
	     !order && (i + 1) * sizeof(uint32_t) <= a->words.size && (i + 1) * sizeof(uint32_t) <= b->words.size; i++)
		order = COMPARE(word(a, i), word(b, i));
	return order ? order : COMPARE(a->words.size, b->words.size);
}

static struct label_list spell(const struct report *report, const struct chain_row *row)
{
	size_t len = row->words.size / sizeof(uint32_t) - HEADER_WORDS;
	const struct label **labels = document_own(report->document, mem_array(len, sizeof(const struct label *)));

	for (size_t i = 0; i < len; i++)
		labels[i] = &report->labels.items[word(row, HEADER_WORDS + i)];
	return (struct label_list){ labels, .len = len, .cut_before = word(row, WORD_CUT_BEFORE),
				    .cut_after = word(row, WORD_CUT_AFTER) };
}

/* Adds a sheet of each thread's heaviest chains, and returns its rows. */
static struct chain_vec chains_finish(struct chains *chains, size_t usual, struct sheet sheet)
{
	struct report *report = chains->report;
	AUTO_FREE double *thread_weights = mem_array(report->profile->threads.len, sizeof(double));
	size_t limit = report_limit(report, chains->rows.len, usual);
	struct chain_vec kept = { 0 };
	double sum = 0;

	vec_each (row, &chains->rows) {
		thread_weights[word(row, WORD_THREAD)] += row->weight;
		sum += row->weight;
	}
	vec_each (row, &chains->rows) {
		row->function_weight = sum;
		row->thread_weight = thread_weights[word(row, WORD_THREAD)];
	}
	vec_sort(&chains->rows, compare_chains);
	for (size_t i = 0, rank = 0; i < chains->rows.len; i++) {
		struct chain_row *row = &chains->rows.items[i];

		rank = i && word(row, WORD_THREAD) == word(row - 1, WORD_THREAD) ? rank + 1 : 0;
		if (rank >= limit)
			continue;
		row->chain = spell(report, row);
		vec_push(&kept, *row);
	}
	document_add_sheet(report->document, &kept, kept.len, .key = sheet.key, .title = sheet.title,
			   .columns = sheet.columns, .footnote = report_more(report, kept.len, chains->rows.len));
	return kept;
}

static struct error *find_function(const struct report *report, const char *option, const char *name, bool *marks)
{
	if (labels_find(&report->labels, name, marks))
		return NULL;
	AUTO_FREE char *advice = names_advice(report->profile, name);
	return error_new("%s: no function is called '%s': %s", option, name, advice);
}

/* The position of a marked function in the stack, or the stack's depth. */
static size_t find_call(const struct report *report, struct stack stack, const bool *marks, bool deepest)
{
	for (size_t i = 0; i < stack.depth; i++) {
		size_t position = deepest ? stack.depth - 1 - i : i;

		if (marks[report->labels.of_frame[stack.frames[position]]])
			return position;
	}
	return stack.depth;
}

/* How many of the `available` frames beside the function a chain takes. */
static size_t reach(const struct report *report, size_t available)
{
	uint64_t depth = report->options->depth == REPORT_DEFAULT ? USUAL_DEPTH : report->options->depth;

	return depth && depth < available ? depth : available;
}

static void name_threads(struct report *report, struct chain_vec *rows)
{
	vec_each (row, rows) {
		if (row > rows->items && word(row, WORD_THREAD) == word(row - 1, WORD_THREAD)) {
			row->thread = row[-1].thread;
			row->row.group = row[-1].row.group;
			continue;
		}
		row->thread =
			document_own(report->document, profile_thread_title(report->profile, word(row, WORD_THREAD)));
		row->row.group = document_printf(report->document, "%s: %s", row->thread,
						 report_weight_text(report, row->thread_weight));
	}
}

struct error *view_callers(struct report *report)
{
	static const struct column columns[] = {
		{ "thread", NULL, COLUMN_TEXT, AT(thread) },
		WEIGHT_COLUMNS,
		{ "percent_of_function", "Of function", COLUMN_SHARE, AT(weight), AT(function_weight) },
		{ "percent_in_thread", NULL, COLUMN_SHARE, AT(weight), AT(thread_weight) },
		{ "chain", "Chain", COLUMN_CHAIN, AT(chain) },
		{ "cut", NULL, COLUMN_FLAG, AT(chain.cut_before) },
		{ 0 },
	};
	const char *name = report->options->callers;

	if (!name)
		return NULL;
	AUTO_FREE bool *marks = mem_array(report->labels.count, sizeof(*marks));
	AUTO_CHAINS chains = { report };
	TRY(find_function(report, "--callers", name, marks));
	for (uint32_t sample = 0; sample < report->profile->samples.len; sample++) {
		struct stack stack = meter_stack(report->meter, sample);
		size_t at = find_call(report, stack, marks, true);

		if (at < stack.depth)
			chains_add(&chains, sample, stack, profile_sample(report->profile, sample)->thread,
				   at - reach(report, at), at + 1, false);
	}
	struct chain_vec rows = chains_finish(&chains, USUAL_CHAINS, (struct sheet){ "chains", .columns = columns });
	name_threads(report, &rows);
	vec_last(&report->document->sheets).title =
		document_printf(report->document, "Callers of %s: %s", name,
				report_weight_text(report, rows.len ? rows.items->function_weight : 0));
	return NULL;
}

/* The functions that have the name count as one. */
static void add_function_sheet(struct report *report, const char *name, const bool *marks)
{
	AUTO_FREE uint32_t *of_frame = mem_array(report->profile->frames.len, sizeof(*of_frame));
	struct label labels[3] = { *label_create(report->document, name) };
	size_t matches = 0;

	for (uint32_t frame = 0; frame < report->profile->frames.len; frame++)
		of_frame[frame] = !marks[report->labels.of_frame[frame]];
	struct cost_vec rows = meter_costs(report->meter, &(struct labels){ labels, 2, of_frame });
	for (size_t i = 0; i < report->labels.count; i++) {
		if (marks[i])
			rows.items->row.label =
				matches++ ? label_create(report->document, name) : &report->labels.items[i];
	}
	if (matches > 1)
		rows.items->row.remark = document_printf(report->document, "(%zu functions)", matches);
	document_add_sheet(report->document, &rows, 1, .key = "function", .columns = cost_columns, .single = true);
}

struct error *view_call_graph(struct report *report)
{
	static const struct column caller_columns[] = {
		WEIGHT_COLUMNS,
		{ "percent_of_function", "Of function", COLUMN_SHARE, AT(weight), AT(function_weight) },
		{ "chain", "Chain", COLUMN_CHAIN, AT(chain) },
		{ "cut", NULL, COLUMN_FLAG, AT(chain.cut_before) },
		{ 0 },
	};
	static const struct column callee_columns[] = {
		WEIGHT_COLUMNS,
		{ "percent_of_function", "Of function", COLUMN_SHARE, AT(weight), AT(function_weight) },
		{ "chain", "Chain", COLUMN_CHAIN, AT(chain) },
		{ "cut", NULL, COLUMN_FLAG, AT(chain.cut_after) },
		{ 0 },
	};
	const char *name = report->options->call_graph;

	if (!name)
		return NULL;
	AUTO_FREE bool *marks = mem_array(report->labels.count, sizeof(*marks));
	AUTO_CHAINS callers = { report };
	AUTO_CHAINS callees = { report };
	TRY(find_function(report, "--call-graph", name, marks));
	for (uint32_t sample = 0; sample < report->profile->samples.len; sample++) {
		struct stack stack = meter_stack(report->meter, sample);
		size_t at = find_call(report, stack, marks, false);

		if (at == stack.depth)
			continue;
		chains_add(&callers, sample, stack, 0, at - reach(report, at), at + 1, false);
		chains_add(&callees, sample, stack, 0, at, at + 1 + reach(report, stack.depth - at - 1), true);
	}
	add_function_sheet(report, name, marks);
	chains_finish(&callers, USUAL_CHAINS, (struct sheet){ "callers", "Callers", .columns = caller_columns });
	struct chain_vec rows = chains_finish(&callees, USUAL_CHAINS,
					      (struct sheet){ "callees", "Callees", .columns = callee_columns });
	vec_each (row, &rows)
		row->chain.remark = row->chain.len == 1 ? " (self)" : NULL;
	return NULL;
}

struct error *view_stacks(struct report *report)
{
	static const struct column columns[] = { WEIGHT_COLUMNS, { "stack", "Stack", COLUMN_CHAIN, AT(chain) }, { 0 } };
	AUTO_CHAINS chains = { report };

	if (!report->options->full)
		return NULL;
	for (uint32_t sample = 0; sample < report->profile->samples.len; sample++) {
		struct stack stack = profile_stack(report->profile, profile_sample(report->profile, sample)->stack);

		chains_add(&chains, sample, stack, 0, 0, stack.depth, false);
	}
	chains_finish(&chains, 0, (struct sheet){ "stacks", "Stacks", .columns = columns });
	return NULL;
}
