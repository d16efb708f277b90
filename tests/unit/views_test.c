/* The views of what no text format can hold: waits, calls, bytes, tiers and the accounts of a recording. */
#include "base/clock.h"
#include "report/render.h"
#include "report/render/width.h"
#include "report/report.h"
#include "report/summary.h"
#include "tests/unit/documents.h"
#include "top/recent.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

struct value {
	const char *metric;
	double value;
};

/* A frame's first character gives its kind: k kernel, j JIT, i interpreted, m marker, c the C library, n native. */
static uint32_t add_frame(struct profile *profile, const char *text)
{
	static const char kinds[] = "nkjim";
	struct frame frame = { .name = profile_add_string(profile, text + 1) };

	frame.kind = *text == 'c' ? FRAME_NATIVE : strchr(kinds, *text) - kinds;
	frame.module = profile_add_string(profile, *text == 'c' ? "/lib/libc.so.6" : NULL);
	return profile_add_frame(profile, &frame);
}

static void add_stack(struct profile *profile, const char *text, const struct value *values)
{
	AUTO_FREE char *copy = mem_string(text);
	AUTO_VEC struct u32_vec frames = { 0 };

	for (char *rest = copy; rest;)
		vec_push(&frames, add_frame(profile, strsep(&rest, ";")));
	uint32_t stack = profile_add_stack(profile, frames.items, frames.len);
	uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &(struct thread){ 0 }), stack);
	for (; values->metric; values++) {
		enum unit unit = strcmp(values->metric, METRIC_TIME) == 0 ? UNIT_NANOSECONDS : UNIT_COUNT;

		profile_add_value(profile, sample, profile_add_metric(profile, values->metric, unit), values->value);
	}
}

#define ADD(profile, text, ...) add_stack(profile, text, (struct value[]){ __VA_ARGS__, { NULL } })
#define assert_figure(document, sheet, name, column, expected)                                                         \
	assert_true(fabs(figure_of(document, sheet, name, column) - (expected)) < 1e-9)

static void add_wait(struct profile *profile, const char *stack, double time)
{
	ADD(profile, stack, { METRIC_TIME, time }, { METRIC_WAITS, 1 }, { METRIC_WAIT_SQUARED, time * time },
	    { METRIC_WAIT_MAX, time });
}

static void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' is not in:\n%s", part, text);
}

static void a_wait_is_the_self_time_of_the_code_that_asked_for_it(void **state)
{
	AUTO(profile) profile = profile_create();
	AUTO_DOCUMENT document = { 0 };

	ADD(profile, "nmain;nwork", { METRIC_TIME, 10 });
	ADD(profile, "nmain;cread;kvfs_read", { METRIC_TIME, 5 });
	add_wait(profile, "nmain;nnap;cnanosleep;kdo_nanosleep;kschedule;m" MARKER_BLOCKED, 20);
	add_wait(profile, "nmain;nnap;cnanosleep;kdo_nanosleep;kschedule;m" MARKER_BLOCKED, 60);
	add_wait(profile, "kkthread;kworker_thread;kschedule;k__schedule;m" MARKER_BLOCKED, 5);
	assert_null(report_build(profile, &(struct report_options){ 0 }, &document));
	assert_figure(&document, "functions", "nanosleep", "self", 80);
	assert_figure(&document, "functions", "worker_thread", "self", 5);
	assert_figure(&document, "functions", MARKER_BLOCKED, "self", 0);
	assert_figure(&document, "functions", "main", "user", 10);
	assert_figure(&document, "functions", "main", "kernel", 5);
	assert_figure(&document, "functions", "main", "waiting", 80);
	assert_figure(&document, "functions", "main", "waits", 2);
	assert_figure(&document, "functions", "main", "wait_mean", 40);
	assert_figure(&document, "functions", "main", "wait_stddev", 20);
	assert_figure(&document, "functions", "main", "wait_max", 60);
	assert_true(isnan(figure_of(&document, "functions", "work", "wait_max")));
	AUTO_VEC struct byte_vec text = render_to_memory(&document, (struct render_style){ 0 });
	assert_holds(text.items, "blocked  nanosleep      nap");
	assert_holds(text.items, "Max  Function");
	AUTO_VEC struct byte_vec narrow = render_to_memory(&document, (struct render_style){ .width = 80 });
	assert_holds(narrow.items, "Waits  Function");
}

static void averages_are_sampled_time_over_exact_calls_without_the_probes(void **state)
{
	AUTO(profile) profile = profile_create();
	AUTO_DOCUMENT top = { 0 };
	AUTO_DOCUMENT tree = { 0 };

	ADD(profile, "nmain;nf", { METRIC_TIME, 100 }, { METRIC_CALLS, 4 });
	ADD(profile, "nmain;nf;nf", { METRIC_CALLS, 6 });
	ADD(profile, "nmain;nf;ng", { METRIC_TIME, 300 });
	ADD(profile, "nmain;nf;m" MARKER_PROBE_OVERHEAD, { METRIC_TIME, 5000 });
	ADD(profile, "nmain;nunsampled", { METRIC_CALLS, 7 });
	assert_null(report_build(profile, &(struct report_options){ 0 }, &top));
	assert_figure(&top, "functions", "f", "calls", 10);
	assert_figure(&top, "functions", "f", "average_self", 10);
	assert_figure(&top, "functions", "f", "average_total", 40);
	assert_figure(&top, "functions", "unsampled", "calls", 7);
	assert_true(isnan(figure_of(&top, "functions", "g", "calls")));
	assert_null(report_build(profile, &(struct report_options){ .tree = true, .threshold = 1 }, &tree));
	assert_figure(&tree, "nodes", "f", "calls", 4);
	assert_figure(&tree, "nodes", "unsampled", "calls", 7);
}

static void bytes_are_put_down_to_the_allocators_caller(void **state)
{
	AUTO(profile) profile = profile_create();
	AUTO_DOCUMENT document = { 0 };

	ADD(profile, "nmain;nload;noperator new;cmalloc", { METRIC_TIME, 0 }, { METRIC_BYTES, 100 },
	    { METRIC_ALLOCATIONS, 1 }, { METRIC_BYTES_SQUARED, 100 * 100 });
	ADD(profile, "nmain;nload;cstrdup;cmalloc", { METRIC_BYTES, 300 }, { METRIC_ALLOCATIONS, 1 },
	    { METRIC_BYTES_SQUARED, 300 * 300 });
	assert_null(report_build(profile, &(struct report_options){ 0 }, &document));
	assert_int_equal(sheet_called(&document, "allocation_sites")->row_count, 1);
	assert_figure(&document, "allocation_sites", "load", "bytes", 400);
	assert_figure(&document, "functions", "main", "size_mean", 200);
	assert_figure(&document, "functions", "main", "size_stddev", 100);
}

static void an_arguments_values_are_given_by_bucket(void **state)
{
	AUTO(profile) profile = profile_create();
	AUTO_DOCUMENT document = { 0 };

	ADD(profile, "nf", { METRIC_CALLS, 2 });
	*profile_add_distribution(profile, 0, 1) =
		(struct distribution){ 0, 1, 2, 2 + 10, 4 + 100, { [2] = 1, [4] = 1 } };
	assert_null(report_build(profile, &(struct report_options){ 0 }, &document));
	assert_figure(&document, "arguments", "f", "mean", 6);
	assert_figure(&document, "arguments", "f", "stddev", 4);
	AUTO_VEC struct byte_vec text = render_to_memory(&document, (struct render_style){ 0 });
	assert_holds(text.items, "8 to 15      1  50.0%");
}

static void tiers_are_one_function_with_a_compiled_share(void **state)
{
	AUTO(profile) profile = profile_create();
	AUTO_DOCUMENT document = { 0 };

	ADD(profile, "nmain;icold;jhot", { METRIC_TIME, 60 });
	ADD(profile, "nmain;icold;ihot", { METRIC_TIME, 20 });
	ADD(profile, "nmain;icold;ihot;nsqrt", { METRIC_TIME, 20 });
	ADD(profile, "nidle", { METRIC_TIME, 0 });
	assert_null(report_build(profile, &(struct report_options){ .histogram = true, .tree = true }, &document));
	assert_int_equal(sheet_called(&document, "functions")->row_count, 4);
	assert_figure(&document, "functions", "hot", "total_compiled_percent", 60);
	assert_figure(&document, "functions", "hot", "self_compiled_percent", 75);
	assert_figure(&document, "functions", "cold", "total_compiled_percent", 0);
	assert_true(isnan(figure_of(&document, "functions", "sqrt", "total_compiled_percent")));
	assert_figure(&document, "nodes", "hot", "compiled_percent", 60);
	assert_figure(&document, "nodes", "cold", "compiled_percent", 0);
}

static void the_summary_accounts_for_every_sample_and_blames_a_module(void **state)
{
	AUTO(profile) profile = profile_create();

	for (int i = 0; i < 11; i++) {
		AUTO_FREE char *stack = mem_printf("nmain;nf%c\033", 'a' + i);

		ADD(profile, stack, { METRIC_TIME, 100 - i });
	}
	profile->info = (struct profile_info){ .taken = 10003, .user_stacks = 10000, .copied = 250 };
	profile_add_tally(&profile->info.lost, profile_add_string(profile, "ring full"), 0, 3);
	profile_add_tally(&profile->info.incomplete, profile_add_string(profile, "no table"),
			  profile_add_string(profile, "/lib/x.so"), 1);
	profile_add_once(profile, &profile->info.notes, "Mind this.");
	AUTO_FREE char *text = summary_text(profile);
	assert_holds(text, "fj\\x1b\n");
	assert_null(strstr(text, "fk"));
	assert_holds(text, "Samples: 10,003 taken, 10,000 reported, 3 lost\n  3 lost: ring full\n");
	assert_holds(
		text,
		"99.9% whole (9,999 of 10,000), 2.5% finished from a copy\n  1 incomplete: no table, in /lib/x.so\n");
	assert_holds(text, "Note: Mind this.");
}

static void on_a_terminal_long_names_are_cut_between_characters(void **state)
{
	AUTO(profile) profile = profile_create();
	AUTO_DOCUMENT document = { 0 };

	ADD(profile, "c日本語日本語日本語日本語日本語日本語日本語日本語日本語日本語", { METRIC_TIME, 1 });
	assert_null(report_build(profile, &(struct report_options){ 0 }, &document));
	for (size_t width = 70; width < 74; width++) {
		AUTO_VEC struct byte_vec text = render_to_memory(&document, (struct render_style){ .width = width });

		assert_holds(text.items, "…");
		assert_holds(text.items, "libc.so.6");
		assert_null(strstr(text.items, "\xef\xbf\xbd"));
		for (char *rest = text.items; rest;)
			assert_in_range(width_of(strsep(&rest, "\n")), 0, width);
	}
}

static void tops_history_lets_old_samples_go(void **state)
{
	struct recent recent = { .span = 10 * NS_PER_S };

	for (uint64_t second = 1; second <= 100; second++) {
		ADD(recent_current(&recent, second * NS_PER_S), "nf", { METRIC_SAMPLES, 1 });
		AUTO(profile) merged = recent_merge(&recent);
		assert_in_range(profile_total(merged, 0), second < 10 ? second : 10, 12);
	}
	recent_clear(&recent);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_the_self_time_of_the_code_that_asked_for_it),
		cmocka_unit_test(averages_are_sampled_time_over_exact_calls_without_the_probes),
		cmocka_unit_test(bytes_are_put_down_to_the_allocators_caller),
		cmocka_unit_test(an_arguments_values_are_given_by_bucket),
		cmocka_unit_test(tiers_are_one_function_with_a_compiled_share),
		cmocka_unit_test(the_summary_accounts_for_every_sample_and_blames_a_module),
		cmocka_unit_test(on_a_terminal_long_names_are_cut_between_characters),
		cmocka_unit_test(tops_history_lets_old_samples_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
