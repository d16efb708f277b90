/* Seeded properties: nothing that is done to a profile makes or loses weight. Values are whole, so sums are exact. */
#include "base/hash.h"
#include "profile/diff.h"
#include "profile/filter.h"
#include "profile/group.h"
#include "profile/merge.h"
#include "profile/metrics.h"
#include "profile/tree.h"
#include "report/report.h"
#include "tests/unit/documents.h"
#include "tests/unit/profile_files.h"

#include <setjmp.h>

#include <cmocka.h>

enum { SEEDS = 100, SAMPLES = 0, TIME = 1, CALLS = 2, WAIT_MAX = 3, DEEPEST = 9 };

static const char *const names[] = { "main", "malloc", "a", "b", "schedule", (MARKER_BLOCKED) };

static uint32_t roll(uint64_t *seed, size_t sides)
{
	*seed = hash_bytes(1, seed, sizeof(*seed));
	return (uint32_t)(*seed % sides);
}

static uint32_t roll_frame(struct profile *profile, uint64_t *seed, uint32_t name)
{
	struct frame frame = { .name = profile_add_string(profile, names[name]), .line = roll(seed, 2) };

	frame.module = profile_add_string(profile, roll(seed, 4) ? "/bin/x" : "/lib/x");
	frame.kind = roll(seed, FRAME_KIND_COUNT);
	return profile_add_frame(profile, &frame);
}

/* The first sample has "a" on its stack, in a thread called "one" of process 1. */
static void roll_sample(struct profile *profile, uint64_t *seed, bool is_first)
{
	struct thread thread = { .pid = is_first ? 1 : 1 + roll(seed, 2), .process = profile_add_string(profile, "p") };
	uint32_t frames[DEEPEST];
	size_t depth = is_first ? 1 : roll(seed, DEEPEST);

	thread.tid = 1 + roll(seed, 3);
	thread.name = profile_add_string(profile, is_first || roll(seed, 2) ? "one" : "two");
	for (size_t i = 0; i < depth; i++)
		frames[i] = roll_frame(profile, seed, is_first ? 2 : roll(seed, ARRAY_LEN(names)));
	uint32_t stack = profile_add_stack(profile, frames, depth);
	uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &thread), stack);
	double time = 1 + roll(seed, 1000);
	profile_add_value(profile, sample, SAMPLES, 1);
	profile_add_value(profile, sample, TIME, time);
	profile_add_value(profile, sample, CALLS, roll(seed, 3));
	profile_add_value(profile, sample, WAIT_MAX, roll(seed, 50));
	vec_push(&profile->timeline, { profile->timeline.len * 1000, time, sample });
}

static struct profile *roll_profile(uint64_t seed)
{
	struct profile *profile = profile_create();

	profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
	profile_add_metric(profile, METRIC_TIME, UNIT_NANOSECONDS);
	profile_add_metric(profile, METRIC_CALLS, UNIT_COUNT);
	profile_add_metric(profile, METRIC_WAIT_MAX, UNIT_NANOSECONDS);
	/* No two profiles have a tick at the same moment. */
	profile->info.start_time = 1000 * (1 + seed * 7 % 5) + seed;
	for (uint32_t i = 0, count = 1 + roll(&seed, 40); i < count; i++)
		roll_sample(profile, &seed, i == 0);
	profile->info.duration = roll(&seed, 100);
	profile->info.period = roll(&seed, 2);
	profile->info.host = profile_add_string(profile, names[roll(&seed, 2)]);
	profile->info.taken = profile_total(profile, SAMPLES);
	profile_add_tally(&profile->info.lost, profile_add_string(profile, names[roll(&seed, 2)]), 0, 1);
	profile_add_distribution(profile, 0, 1 + roll(&seed, 2))->count += 1;
	return profile;
}

static void assert_same(double actual, double expected)
{
	if (actual != expected)
		fail_msg("%.17g is not %.17g", actual, expected);
}

static void assert_timeline_holds(const struct profile *profile)
{
	AUTO_FREE uint64_t *latest = mem_array(profile->threads.len, sizeof(*latest));
	double sum = 0;

	vec_each (tick, &profile->timeline) {
		uint32_t thread = profile_sample(profile, tick->sample)->thread;

		assert_true(tick->at >= latest[thread]);
		latest[thread] = tick->at;
		sum += tick->weight;
	}
	assert_same(sum, profile_total(profile, TIME));
}

static void merging_is_associative(void **state)
{
	for (uint64_t seed = 0; seed < 3UL * SEEDS; seed += 3) {
		AUTO(profile) left = roll_profile(seed);
		AUTO(profile) right = roll_profile(seed);
		AUTO(profile) b = roll_profile(seed + 1);
		AUTO(profile) c = roll_profile(seed + 2);
		double total = profile_total(left, TIME) + profile_total(b, TIME) + profile_total(c, TIME);

		assert_null(profile_merge(left, b));
		assert_null(profile_merge(left, c));
		assert_null(profile_merge(b, c));
		assert_null(profile_merge(right, b));
		AUTO_FREE char *left_text = spell_profile(left, true);
		AUTO_FREE char *right_text = spell_profile(right, true);
		assert_string_equal(left_text, right_text);
		assert_same(profile_total(left, TIME), total);
		assert_timeline_holds(left);
	}
}

static void merging_into_an_empty_profile_copies(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) original = roll_profile(seed);
		AUTO(profile) copy = profile_create();
		AUTO(profile) empty = profile_create();

		assert_null(profile_merge(copy, original));
		assert_null(profile_merge(copy, empty));
		AUTO_FREE char *original_text = spell_profile(original, true);
		AUTO_FREE char *copy_text = spell_profile(copy, true);
		assert_string_equal(copy_text, original_text);
	}
}

static void grouping_keeps_every_total_and_the_timeline(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) original = roll_profile(seed);
		AUTO(profile) grouped = roll_profile(seed);
		static const size_t most_threads[] = { 12, 2, 2, 1 };

		profile_group(&grouped, seed % 4);
		for (int metric = SAMPLES; metric <= CALLS; metric++)
			assert_same(profile_total(grouped, metric), profile_total(original, metric));
		assert_in_range(grouped->threads.len, 1, most_threads[seed % 4]);
		assert_timeline_holds(grouped);
	}
}

static double time_after(uint64_t seed, const struct filter *filter)
{
	AUTO(profile) profile = roll_profile(seed);

	assert_null(profile_filter(&profile, filter, NULL));
	assert_timeline_holds(profile);
	return profile_total(profile, TIME);
}

static void filters_divide_the_weight_and_never_add_to_it(void **state)
{
	struct string_vec a = { (const char *[]){ "^a$" }, 1 };
	struct string_vec one = { (const char *[]){ "ONE" }, 1 };
	struct u32_vec pid = { (uint32_t[]){ 1 }, 1 };

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		double whole = time_after(seed, &(struct filter){ 0 });
		double in_thread = time_after(seed, &(struct filter){ .threads = one });

		assert_same(time_after(seed, &(struct filter){ .focus = a }) +
				    time_after(seed, &(struct filter){ .ignore = a }),
			    whole);
		assert_same(time_after(seed, &(struct filter){ .fold_recursion = true }), whole);
		assert_true(time_after(seed, &(struct filter){ .user_only = true }) <= whole);
		assert_true(time_after(seed, &(struct filter){ .kernel_only = true }) <= whole);
		assert_true(time_after(seed, &(struct filter){ .threads = one, .pids = pid }) <= in_thread);
		assert_true(in_thread > 0 && in_thread <= whole);
	}
}

static struct document build(const struct profile *profile, struct report_options options)
{
	struct document document = { 0 };

	assert_null(report_build(profile, &options, &document));
	return document;
}

static void self_times_sum_to_the_total_and_no_total_exceeds_it(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = roll_profile(seed);
		double whole = profile_total(profile, TIME);

		for (enum subject by = BY_FUNCTION; by <= BY_PROCESS; by++) {
			AUTO_DOCUMENT top = build(profile, (struct report_options){ .by = by });

			assert_same(figure_sum(&top, "functions", "self"), whole);
			assert_same(figure_sum(&top, "functions", "samples"), profile_total(profile, SAMPLES));
			assert_same(figure_sum(&top, "categories", "self"), whole);
			for (size_t row = 0; row < sheet_called(&top, "functions")->row_count; row++) {
				assert_true(figure_at(&top, "functions", row, "total") <= whole);
				assert_true(figure_at(&top, "functions", row, "total") >=
					    figure_at(&top, "functions", row, "self"));
			}
		}
	}
}

static void threads_stacks_and_chains_account_for_their_weight_once(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = roll_profile(seed);
		AUTO_DOCUMENT views = build(profile, (struct report_options){ .list_threads = true,
									      .full = true,
									      .callers = "a",
									      .call_graph = "a",
									      .depth = seed % 4 });
		double under_a = time_after(seed, &(struct filter){ .focus = { (const char *[]){ "^a$" }, 1 } });

		assert_same(figure_sum(&views, "threads", "total"), profile_total(profile, TIME));
		assert_same(figure_sum(&views, "stacks", "total"), profile_total(profile, TIME));
		assert_same(figure_sum(&views, "function", "total"), under_a);
		assert_same(figure_sum(&views, "chains", "total"), under_a);
		assert_same(figure_sum(&views, "callers", "total"), under_a);
		assert_same(figure_sum(&views, "callees", "total"), under_a);
	}
}

static void folding_recursion_changes_no_functions_total(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) plain = roll_profile(seed);
		AUTO(profile) folded = roll_profile(seed);

		assert_null(profile_filter(&folded, &(struct filter){ .fold_recursion = true }, NULL));
		AUTO_DOCUMENT before = build(plain, (struct report_options){ 0 });
		AUTO_DOCUMENT after = build(folded, (struct report_options){ 0 });
		assert_same(figure_sum(&after, "functions", "total"), figure_sum(&before, "functions", "total"));
	}
}

static void a_nodes_total_is_its_own_plus_its_childrens(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = roll_profile(seed);
		AUTO(functions) functions = functions_create(profile);
		AUTO(tree)
		tree = tree_create(profile, &(struct tree_options){ functions->of_frame, NULL, (int[]){ TIME }, 1 });

		assert_same(tree_total(tree, 0, 0), profile_total(profile, TIME));
		for (uint32_t node = 0; node < tree->len; node++) {
			double sum = tree_self(tree, node, 0);
			int64_t last_key = -1;

			tree_each_child (child, tree, node) {
				assert_int_equal(tree->nodes[child].parent, node);
				assert_true(tree->nodes[child].key > last_key);
				last_key = tree->nodes[child].key;
				sum += tree_total(tree, child, 0);
			}
			assert_same(tree_total(tree, node, 0), sum);
		}
	}
}

static void a_diff_keeps_both_totals(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) before = roll_profile(seed);
		AUTO(profile) after = roll_profile(seed + 1);
		AUTO(diff) diff = NULL;

		struct diff_input inputs[] = { { "a", DIFF_BEFORE, before }, { "b", DIFF_AFTER, after } };
		assert_null(diff_create(inputs, ARRAY_LEN(inputs), false, &diff));
		assert_same(profile_total(diff->profile, DIFF_BEFORE), profile_total(before, TIME));
		assert_same(profile_total(diff->profile, DIFF_AFTER), profile_total(after, TIME));
	}
}

static void another_metric_reweighs_the_timeline_or_drops_it(void **state)
{
	AUTO(profile) profile = roll_profile(1);
	double sum = 0;

	assert_null(metric_select(profile, METRIC_SAMPLES));
	vec_each (tick, &profile->timeline)
		sum += tick->weight;
	assert_float_equal(sum, profile_total(profile, SAMPLES), 1e-6);
	assert_null(metric_select(profile, METRIC_CALLS));
	assert_int_equal(profile->timeline.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merging_is_associative),
		cmocka_unit_test(merging_into_an_empty_profile_copies),
		cmocka_unit_test(grouping_keeps_every_total_and_the_timeline),
		cmocka_unit_test(filters_divide_the_weight_and_never_add_to_it),
		cmocka_unit_test(self_times_sum_to_the_total_and_no_total_exceeds_it),
		cmocka_unit_test(threads_stacks_and_chains_account_for_their_weight_once),
		cmocka_unit_test(folding_recursion_changes_no_functions_total),
		cmocka_unit_test(a_nodes_total_is_its_own_plus_its_childrens),
		cmocka_unit_test(a_diff_keeps_both_totals),
		cmocka_unit_test(another_metric_reweighs_the_timeline_or_drops_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
