#include "annotate/annotate.h"

#include "annotate/instructions.h"
#include "annotate/text.h"
#include "base/clock.h"
#include "symbols/sources.h"

#include <math.h>

/* What annotate_hottest() takes: shares of the whole profile, and a number of functions. */
#define HOT_SELF 0.001
#define HOT_TOTAL 0.01
enum { MOST_HOT = 200 };

/* A recursive function is in a stack several times, and the sample counts once. */
struct sum {
	struct listing_weight weight;
	uint32_t last_sample; /* plus 1 */
	bool is_inlined;
};

struct tallies {
	struct sum whole, unplaced;
	struct table lines, addresses; /* -> struct sum */
	struct frame frame; /* of the function, in the first build that was met */
	bool has_addresses, has_other_builds, ran_in_container;
};

/* A function's frame, where it was inlined so deep into a frame with an address. */
struct site {
	uint32_t frame, outer, depth;
};

struct annotation {
	const struct profile *profile;
	const struct functions *functions;
	const struct annotate_options *options;
	struct programs programs;
	struct table tallies; /* by function */
	struct table line_of_site;
	struct listings *listings;
};

static void add_to(struct sum *sum, uint32_t sample, double weight, bool is_self)
{
	sum->weight.self += is_self ? weight : 0;
	sum->weight.total += sum->last_sample == sample + 1 ? 0 : weight;
	sum->last_sample = sample + 1;
}

/* What follows a wait is the stack of the thread that ended it. */
static struct stack own_stack(const struct profile *profile, uint32_t sample)
{
	struct stack stack = profile_stack(profile, profile_sample(profile, sample)->stack);

	for (size_t level = 0; level < stack.depth; level++) {
		if (profile_frame(profile, stack.frames[level])->kind == FRAME_MARKER &&
		    profile_frame_is_wait(profile, stack.frames[level]))
			stack.depth = level + 1;
	}
	return stack;
}

/* The level from which on there is only the running function, and what was inlined into it. */
static size_t level_of_leaf(const struct profile *profile, struct stack stack)
{
	size_t level = stack.depth ? stack.depth - 1 : 0;

	while (level && profile_frame(profile, stack.frames[level])->inlined)
		level--;
	return level;
}

static uint32_t find_line(struct annotation *work, struct site site)
{
	const struct frame *frame = profile_frame(work->profile, site.frame);
	const struct frame *outer = profile_frame(work->profile, site.outer);
	uint64_t address;
	bool is_new;

	if (frame->line || !frame->file)
		return frame->line;
	uint32_t *line = table_put(&work->line_of_site, &site, &is_new);
	if (!is_new || !programs_address(&work->programs, outer, &address))
		return *line;
	programs_resolve(&work->programs, programs_open(&work->programs, outer), address);
	const struct frame *found = programs_find_in_chain(&work->programs, frame, site.depth);
	if (found && strcmp(profile_string(work->programs.scratch, found->file),
			    profile_string(work->profile, frame->file)) == 0)
		*line = found->line;
	return *line;
}

static void add_occurrence(struct annotation *work, struct tallies *tallies, struct site site, uint32_t sample,
			   double weight, bool is_self)
{
	const struct frame *frame = profile_frame(work->profile, site.frame);
	const struct frame *outer = profile_frame(work->profile, site.outer);
	uint64_t address;

	if (!tallies->whole.last_sample)
		tallies->frame = *frame;
	tallies->has_addresses |= outer->mapping;
	tallies->ran_in_container |=
		profile_thread(work->profile, profile_sample(work->profile, sample)->thread)->container;
	add_to(&tallies->whole, sample, weight, is_self);
	/* Lines and addresses mean something else in another build. */
	if (frame->build_id != tallies->frame.build_id) {
		tallies->has_other_builds = true;
		add_to(&tallies->unplaced, sample, weight, is_self);
		return;
	}
	uint32_t line = find_line(work, site);
	add_to(line ? table_put(&tallies->lines, &line, NULL) : &tallies->unplaced, sample, weight, is_self);
	if (work->options->instructions && programs_address(&work->programs, outer, &address)) {
		struct sum *sum = table_put(&tallies->addresses, &address, NULL);

		sum->is_inlined = site.depth > 0;
		add_to(sum, sample, weight, is_self);
	}
}

static void add_sample(struct annotation *work, uint32_t sample, double weight)
{
	struct stack stack = own_stack(work->profile, sample);
	size_t leaf = level_of_leaf(work->profile, stack);
	size_t outer = 0;
	uint32_t self_function = UINT32_MAX;

	for (size_t level = 0; level < stack.depth; level++) {
		uint32_t function = work->functions->of_frame[stack.frames[level]];
		struct tallies *tallies = table_get(&work->tallies, &function);

		outer = profile_frame(work->profile, stack.frames[level])->inlined ? outer : level;
		if (!tallies)
			continue;
		/* A function may have been inlined into itself. */
		bool is_self = level >= leaf && function != self_function;
		add_occurrence(work, tallies,
			       (struct site){ stack.frames[level], stack.frames[outer], (uint32_t)(level - outer) },
			       sample, weight, is_self);
		self_function = is_self ? function : self_function;
	}
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(((const struct listing_line *)a)->number, ((const struct listing_line *)b)->number);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct hit *)a)->address, ((const struct hit *)b)->address);
}

static int by_weight(const void *left, const void *right)
{
	const struct code_listing *a = left;
	const struct code_listing *b = right;

	return a->weight.total != b->weight.total ? COMPARE(b->weight.total, a->weight.total)
						  : COMPARE(a->function, b->function);
}

/* Why addresses cannot be looked up, or NULL. */
static const char *obstacle(struct annotation *work, const struct tallies *tallies)
{
	if (tallies->frame.kind == FRAME_KERNEL)
		return "it is the kernel's, of which flametap reads only the names";
	if (tallies->frame.kind == FRAME_MARKER)
		return "it is not code";
	if (tallies->frame.kind != FRAME_NATIVE)
		return work->profile->info.naming & NAMING_LINES ? "its runtime did not say which line was running"
								 : "it is not native code, so record it with --lines";
	if (!tallies->has_addresses)
		return "the profile has no addresses: record to .json, .pb.gz or .otlp";
	const struct recorded_program *program = programs_open(&work->programs, &tallies->frame);
	return program->module ? NULL : listings_printf(work->listings, "%s", program->problem->message);
}

static void add_lines(struct annotation *work, const struct tallies *tallies, struct code_listing *listing)
{
	bool is_native = tallies->frame.kind == FRAME_NATIVE && tallies->frame.build_id;
	const struct recorded_program *program = is_native ? programs_open(&work->programs, &tallies->frame) : NULL;
	uint64_t built =
		program && program->module ? clock_nanoseconds(program->module->sources->program->status.st_mtim) : 0;

	for (size_t i = 0; i < tallies->lines.len; i++)
		vec_push(&listing->lines, { *(const uint32_t *)table_key(&tallies->lines, i),
					    ((const struct sum *)table_value(&tallies->lines, i))->weight });
	vec_sort(&listing->lines, by_number);
	if (listing->lines.len) {
		source_text_add(work->profile, work->options, built, work->listings, listing);
		return;
	}
	listing->lines_problem = obstacle(work, tallies);
	if (!listing->lines_problem)
		listing->lines_problem = listings_printf(
			work->listings,
			"%s has no debug information for it: build with -g, or give --debug-dir or --debuginfod",
			listing->module);
}

static void add_instructions(struct annotation *work, const struct tallies *tallies, struct code_listing *listing)
{
	bool is_generated = tallies->frame.kind == FRAME_JIT || tallies->frame.kind == FRAME_INTERPRETED;
	AUTO_VEC struct hit_vec hits = { 0 };

	listing->instructions_problem = is_generated ? "its code was in no file" : obstacle(work, tallies);
	if (listing->instructions_problem)
		return;
	for (size_t i = 0; i < tallies->addresses.len; i++) {
		const struct sum *sum = table_value(&tallies->addresses, i);

		vec_push(&hits, { *(const uint64_t *)table_key(&tallies->addresses, i), sum->weight, sum->is_inlined });
	}
	vec_sort(&hits, by_address);
	AUTO_FREE struct error *error =
		hits.len ? instructions_add(&work->programs, &tallies->frame, &hits, work->listings, listing)
			 : error_new("its addresses fit no segment of %s", listing->module);
	if (!error)
		return;
	listing->instructions_problem = listings_printf(work->listings, "%s", error->message);
	listing->instructions.len = 0;
}

static void add_listing(struct annotation *work, uint32_t function, const struct tallies *tallies)
{
	const struct profile *profile = work->profile;
	struct code_listing listing = {
		.function = function,
		.name = profile_string(profile, tallies->frame.name),
		.module = profile_string(profile, tallies->frame.module),
		.file = profile_string(profile, tallies->frame.file),
		.start_line = tallies->frame.start_line,
		.ran_in_container = tallies->ran_in_container,
		.weight = tallies->whole.weight,
		.unplaced = tallies->unplaced.weight,
	};

	if (tallies->has_other_builds)
		vec_push(&listing.notes,
			 listings_printf(work->listings, "The profile has several builds of %s: only %s is shown.",
					 listing.module, profile_string(profile, tallies->frame.build_id)));
	add_lines(work, tallies, &listing);
	if (work->options->instructions)
		add_instructions(work, tallies, &listing);
	vec_push(&work->listings->list, listing);
}

void annotate_functions(const struct profile *profile, const struct functions *functions, const struct u32_vec *chosen,
			const struct annotate_options *options, const struct symbol_options *symbols,
			struct listings *listings)
{
	struct annotation work = { profile,
				   functions,
				   options,
				   { profile, symbols },
				   TABLE(uint32_t, struct tallies),
				   TABLE(struct site, uint32_t),
				   listings };
	int metric = profile_default_metric(profile);

	vec_each (function, chosen)
		*(struct tallies *)table_put(&work.tallies, function, NULL) =
			(struct tallies){ .lines = TABLE(uint32_t, struct sum),
					  .addresses = TABLE(uint64_t, struct sum) };
	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		if (profile_value(profile, sample, metric) > 0)
			add_sample(&work, sample, profile_value(profile, sample, metric));
	}
	for (size_t i = 0; i < work.tallies.len; i++) {
		struct tallies *tallies = table_value(&work.tallies, i);

		if (tallies->whole.last_sample)
			add_listing(&work, *(const uint32_t *)table_key(&work.tallies, i), tallies);
		table_deinit(&tallies->lines);
		table_deinit(&tallies->addresses);
	}
	vec_sort(&listings->list, by_weight);
	table_deinit(&work.tallies);
	table_deinit(&work.line_of_site);
	programs_deinit(&work.programs);
}

/* By how far a function is past the nearer of the two marks. */
static int by_heat(const void *left, const void *right, void *context)
{
	const struct sum *sums = context;
	struct listing_weight a = sums[*(const uint32_t *)left].weight;
	struct listing_weight b = sums[*(const uint32_t *)right].weight;

	return COMPARE(fmax(b.self / HOT_SELF, b.total / HOT_TOTAL), fmax(a.self / HOT_SELF, a.total / HOT_TOTAL));
}

void annotate_hottest(const struct profile *profile, const struct annotate_options *options,
		      const struct symbol_options *symbols, struct listings *listings)
{
	AUTO(functions) functions = functions_create(profile);
	AUTO_FREE struct sum *sums = mem_array(functions->count, sizeof(*sums));
	AUTO_VEC struct u32_vec chosen = { 0 };
	int metric = profile_default_metric(profile);
	double whole = profile_total(profile, metric);

	for (uint32_t sample = 0; sample < profile->samples.len; sample++) {
		struct stack stack = own_stack(profile, sample);

		for (size_t level = 0; level < stack.depth; level++)
			add_to(&sums[functions->of_frame[stack.frames[level]]], sample,
			       profile_value(profile, sample, metric), level + 1 == stack.depth);
	}
	for (uint32_t function = 0; function < functions->count; function++) {
		const char *file = profile_string(profile, profile_frame(profile, functions->frame[function])->file);

		/* Runtimes put what is no file in angle brackets. */
		if (*file && *file != '<' &&
		    (sums[function].weight.self >= HOT_SELF * whole ||
		     sums[function].weight.total >= HOT_TOTAL * whole))
			vec_push(&chosen, function);
	}
	if (chosen.len > MOST_HOT) {
		qsort_r(chosen.items, chosen.len, sizeof(*chosen.items), by_heat, sums);
		chosen.len = MOST_HOT;
	}
	annotate_functions(profile, functions, &chosen, options, symbols, listings);
}
