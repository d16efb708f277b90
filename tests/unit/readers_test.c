#include "profile/metrics.h"
#include "tests/unit/profile_files.h"

#include <setjmp.h>

#include <cmocka.h>

static struct outcome read_text(const char *text, const char *metric)
{
	return outcome_of_bytes(text, strlen(text), metric);
}

static void assert_has(const char *text, const char *part)
{
	if (!strstr(text, part) || (!*part && *text))
		fail_msg("expected '%s' in '%s'", part, text);
}

static void assert_folds_to(const struct outcome *outcome, const char *expected)
{
	assert_string_equal(outcome->error, "");
	AUTO_VEC struct byte_vec folded = bytes_of_profile(
		outcome->profile, folded_write, (struct write_options){ .annotate = true, .lines = true }, 0);
	assert_string_equal(folded.items, expected);
}

static void assert_reads(const char *text, const char *folded, const char *warning)
{
	AUTO_OUTCOME outcome = read_text(text, NULL);

	assert_folds_to(&outcome, folded);
	assert_has(outcome.warnings, warning);
}

static void assert_refused(const char *text, const char *message)
{
	AUTO_OUTCOME outcome = read_text(text, NULL);

	assert_has(outcome.error, message);
	assert_null(outcome.profile);
}

static void untidy_folded_files_read_as_clean_ones(void **state)
{
	static const char *const files[] = {
		"a;b c 3\nd 2\n",
		"a;b c 3\r\nd 2",
		"a;b c 3\rd 2\r",
		"\xef\xbb\xbf# interval: 100\n\n// note 5\n  a;b c\t1.5 \na;;b c; 15e-1\n\xef\xbb\xbf"
		"d 2\n\x1a",
	};

	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		assert_reads(files[i], "a;b c 3\nd 2\n", "");
}

static void utf_16_of_either_order_is_decoded(void **state)
{
	AUTO_OUTCOME little = outcome_of_bytes("\xff\xfe\xe9\0 \0\x32\0", 8, NULL);
	AUTO_OUTCOME big = outcome_of_bytes("\xfe\xff\0\xe9\0 \0\x32", 8, NULL);
	AUTO_OUTCOME cut = outcome_of_bytes("\xfe\xff\0\xe9\0 \0\x32\0", 9, NULL);

	assert_folds_to(&little, "é 2\n");
	assert_folds_to(&big, "é 2\n");
	assert_has(cut.error, "UTF-16 is damaged or truncated");
}

static void skipped_lines_are_reported_by_number(void **state)
{
	assert_reads("a 1\nno count\nb -2\nc 1,000\nd nan\na 2\n", "a 3\n", "skipped lines 2, 3, 4, 5:");
}

static void folded_frames_keep_their_marks_and_places(void **state)
{
	AUTO_OUTCOME outcome = read_text("{main};f (a.py:3);<[T; 4]>::new_[i];g(int);h_[j];k_[k] 1\n", NULL);

	assert_folds_to(&outcome, "{main};f (a.py:3);<[T: 4]>::new_[i];g(int);h_[j];k_[k] 1\n");
	assert_string_equal(profile_string(outcome.profile, profile_frame(outcome.profile, 1)->name), "f");
	assert_int_equal(profile_frame(outcome.profile, 1)->kind, FRAME_INTERPRETED);
}

static void two_counts_are_told_from_a_name_that_ends_in_a_number(void **state)
{
	assert_reads("a;b 1 2\na 3 0\n", "a;b 1 2\na 3 0\n", "two counts");
	assert_reads("a;worker 1 2\na 3\n", "a;worker_1 2\na 3\n", "");
}

static void perf_headers_are_read_from_the_right(void **state)
{
	static const struct {
		const char *header, *title;
		double weight;
	} cases[] = {
		{ "FS Broker 5906 77 1.5: 30 cycles:uppp: ", "FS Broker 5906 Thread 77 \"FS Broker 5906\"", 30 },
		{ "tmux: server 5/6 [001] 1.5: cpu/cycles/u:", "Process 5 (tmux: server) Thread 6 \"tmux: server\"",
		  1 },
		{ "dd 12 cpu-clock: ", "dd Thread 12 \"dd\"", 1 },
		{ "dd 12        250 page-faults: ", "dd Thread 12 \"dd\"", 250 },
		{ "pool 3    12 page-faults: ", "pool 3 Thread 12 \"pool 3\"", 1 },
		{ "adb\t7 [000] 8.8374: 9 cpu-cycles:", "adb Thread 7 \"adb\"", 9 },
		{ "cc1 7 2.5: sched:sched_switch: prev_pid=7 ==> next 9", "cc1 Thread 7 \"cc1\"", 1 },
		{ ":-1 -1 [002] 2.5:", ":-1", 1 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO_FREE char *text = mem_printf("%s\n\t40 leaf (/bin/x)\n", cases[i].header);
		AUTO_OUTCOME outcome = read_text(text, NULL);

		assert_string_equal(outcome.error, "");
		assert_string_equal(outcome.warnings, "");
		AUTO_FREE char *title = profile_thread_title(outcome.profile, 0);
		assert_string_equal(title, cases[i].title);
		assert_int_equal(profile_total(outcome.profile, profile_default_metric(outcome.profile)),
				 cases[i].weight);
	}
}

static void perf_frames_lose_only_offsets_and_parameters(void **state)
{
	assert_reads("x 1 1.0: 5 cycles:\n"
		     "\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])\n"
		     "\t10 (anonymous namespace)::f(int (*)(char)) const+0x4 (/bin/x (deleted))\n"
		     "  x.cc:12\n"
		     "\t20 P::operator->+0x1 (inlined)\n"
		     "\t20 P::operator() (/bin/x)\n"
		     "  x[20]\n"
		     "\t30 La/B;::c->La/D;::e (/tmp/perf-1.map)\n"
		     "\t40 [unknown] (/lib/libz.so)\n"
		     "what is this\n"
		     "50 net.(*Conn).Read (/bin/x)\n"
		     "\t0  ([unknown])",
		     "x;[unknown];net.(*Conn).Read;[libz.so];a/B:::c_[j];a/D:::e_[i];P::operator();P::operator->_[i];"
		     "(anonymous namespace)::f (x.cc:12);do_read_[k] 5\n",
		     "skipped line 10:");
}

static void the_first_event_is_used_unless_another_is_named(void **state)
{
	static const char text[] = " x 1 1.0: 5 cycles:u:  10 a (/x)\n x 1 1.1: 7 cpu-clock:  10 b (/x)\n"
				   " x 1 1.2: 5 cycles:  10 a (/x)\n";
	AUTO_OUTCOME picked = read_text(text, "cpu-clock");

	assert_reads(text, "x;a 10\n", "it also has cpu-clock (1 samples), which --metric picks");
	assert_folds_to(&picked, "x;b 7\n");
	assert_null(metric_select(picked.profile, "cpu-clock"));
	assert_int_equal(profile_total(picked.profile, profile_find_metric(picked.profile, METRIC_SAMPLES)), 1);
}

static void an_event_is_one_on_every_kind_of_core(void **state)
{
	static const char text[] =
		" x 1 1.0: 1 cpu_atom/cycles/P:  10 a (/x)\n x 1 1.1: 2 cpu_core/cycles:P/:  10 b (/x)\n"
		" x 1 1.2: 4 armv8_cortex_a53/cycles/:  10 b (/x)\n"
		" x 1 1.3: 8 cpu_atom/branches/:  10 c (/x)\n x 1 1.4: 16 cpu_core/branches/:  10 c (/x)\n";
	AUTO_OUTCOME other = read_text(text, "branches");
	AUTO_OUTCOME one_kind = read_text(text, "cpu_atom/cycles/");

	assert_reads(text, "x;a 1\nx;b 6\n", "read the event cycles; it also has cpu_atom/branches/");
	assert_folds_to(&other, "x;c 24\n");
	assert_folds_to(&one_kind, "x;a 1\n");
}

/* Those that need hardware or a later perf, as its source prints them. The end-to-end tests have the others. */
static void other_fields_of_perf_leave_the_frame_alone(void **state)
{
#define HEADER "x 7 1.000000:          3 cycles: "
#define FRAME "            4010 add (/x)"
	static const char *const samples[] = {
		"VM:  812 VCPU:001 " HEADER " " FRAME,
		HEADER " /system.slice/a.service " FRAME,
		HEADER "             4010 add (/x+0x10)",
		HEADER " " FRAME " \t IPC: 0.50 (2/4) ",
		HEADER " " FRAME "\t\tadd %rax,%rbx",
		HEADER " " FRAME " 0x4010/0x4020/P/-/-/3  0x4030/0x4040/M/-/-/1 ",
		HEADER "  call          " FRAME " =>             4020 g (/x)",
		HEADER " " FRAME "\n|12       add: 1.5: 2\nx 7 1.000000: \tmetric: 0.5 insn per cycle",
		HEADER "\n\t" FRAME "\n\t\tadd %rax,%rbx",
		HEADER "\n\t" FRAME "\n add+0x1/g+0x0/P/-/-/3 ",
		HEADER " " FRAME
		       "\n      BPF output: 0000: 12 34  .4\n                  0008: 61 20 31 20 62 3a  a 1 b:",
	};

	for (size_t i = 0; i < ARRAY_LEN(samples); i++) {
		AUTO_OUTCOME outcome = read_text(samples[i], NULL);

		assert_reads(samples[i], "x;add 3\n", "");
		assert_string_equal(profile_string(outcome.profile, profile_frame(outcome.profile, 0)->module), "/x");
	}
	assert_refused(HEADER " " FRAME " add+0x1/g<a, b>+0x0/P/-/-/3", "-F -brstacksym");
	assert_refused(HEADER "\n\t" FRAME "\n\t0000000000004010\tinsn: 53", "-F -brstackinsn");
	assert_refused("x 7\n\t" FRAME "\n", "the field time");
	assert_reads(HEADER, "x 3\n", "the fields ip and sym");
}

#define FRAMES "\"shared\":{\"frames\":[{\"name\":\"a\",\"file\":null},{\"name\":\"b\"}]}"
#define SAMPLED(rest) "{\"profiles\":[{\"type\":\"sampled\"," rest "}]," FRAMES "}"
#define EVENTED(events)                                                                                                \
	"{" FRAMES ",\"profiles\":[{\"type\":\"evented\",\"unit\":\"microseconds\",\"events\":[" events "]}]}"
#define EVENT(type, at, frame) "{\"type\":\"" #type "\",\"at\":" #at ",\"frame\":" #frame "}"

static void speedscope_members_may_come_in_any_order(void **state)
{
	assert_reads("// saved\n" SAMPLED(
			     "\"weights\":[1,2,0,4],\"x\":[{\"samples\":1}],\"samples\":[[0,1],[],[1],[0,1.0]]"),
		     "a;b 5\n[unknown] 2\n", "");
}

static void events_give_the_time_between_them(void **state)
{
	assert_reads(EVENTED(EVENT(O, 1, 0) "," EVENT(O, 3, 1) "," EVENT(C, 3.5, 1) "," EVENT(C, 5, 0) "," EVENT(
			     O, 9, 1) "," EVENT(C, 10, 1)),
		     "a 3500\na;b 500\nb 1000\n", "");
}

static void an_event_a_little_before_the_last_takes_its_time(void **state)
{
	assert_reads(EVENTED(EVENT(O, 0, 0) "," EVENT(O, 5, 1) "," EVENT(C, 4, 1) "," EVENT(O, 6, 1) "," EVENT(
			     C, 8, 1) "," EVENT(C, 10, 0)),
		     "a 8000\na;b 2000\n", "steps back at 1 event, by up to 1 microseconds");
}

static void a_py_spy_title_gives_the_process_and_thread(void **state)
{
	AUTO_OUTCOME outcome = read_text(SAMPLED("\"name\":\"Process 7 Thread 0x1F \\\"io 2\\\"\",\"unit\":\"seconds\","
						 "\"samples\":[[0],[0]],\"weights\":[0.01,0.01]"),
					 NULL);

	assert_folds_to(&outcome, "a 2\n");
	const struct thread *thread = profile_thread(outcome.profile, 0);
	assert_int_equal(thread->pid, 7);
	assert_int_equal(thread->tid, 31);
	assert_string_equal(profile_string(outcome.profile, thread->name), "io 2");
	assert_int_equal(profile_total(outcome.profile, profile_find_metric(outcome.profile, METRIC_TIME)), 20000000);
}

static void invalid_speedscope_is_refused_with_its_place(void **state)
{
	assert_refused(SAMPLED("\"samples\":[[0]],\"weights\":[]"), "1 samples but 0 weights");
	assert_refused(SAMPLED("\"samples\":[[2]],\"weights\":[1]"), "has frame 2");
	assert_refused(SAMPLED("\"samples\":[[0]],\"weights\":[-1]"), "is negative");
	assert_refused(SAMPLED("\"samples\":[[0]],\"weights\":[1e999]"), "\"weights\" must be");
	assert_refused(SAMPLED("\n\"samples\":[[-1]]"), "line 2, column 14: each item of \"samples\" must be");
	assert_refused(EVENTED(EVENT(O, 2, 0) "," EVENT(C, 1, 0)), "out of order");
	assert_refused(EVENTED(EVENT(O, 1, 0) "," EVENT(C, 2, 1)), "not the innermost");
	assert_refused(EVENTED(EVENT(O, 1, 0)), "never closed");
	assert_refused("{\"profiles\":[\n{\"type\":\"sam", "line 2, column 12: the JSON is truncated");
	assert_refused("{\"flametap\":{\"version\":2}}", "use a newer flametap");
}

static void weights_that_a_script_changed_overrule_our_key(void **state)
{
	AUTO_OUTCOME original = read_text("a;b 1\n", NULL);
	AUTO_VEC struct byte_vec json =
		bytes_of_profile(original.profile, speedscope_write, (struct write_options){ 0 }, 0);

	strstr(json.items, "\"weights\":[1]")[strlen("\"weights\":[")] = '4';
	assert_reads(json.items, "a;b 4\n", "only their weights are read");
}

#define NODES                                                                                                          \
	"{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"},\"children\":[5]},"                         \
	"{\"id\":5,\"hitCount\":2,\"callFrame\":{\"functionName\":\"\"}},"                                             \
	"{\"id\":3,\"parent\":5,\"callFrame\":{\"functionName\":\"f\"}}]"

static void a_v8_sample_lasts_until_the_next(void **state)
{
	assert_reads(NODES ",\"startTime\":100,\"endTime\":130,\"samples\":[5,3,5,3],\"timeDeltas\":[10,4,-1,6]}",
		     "(anonymous) 9000\n(anonymous);f 11000\n", "");
	assert_reads(NODES "}", "(anonymous) 2\n", "");
	assert_reads(
		"{\"head\":{\"children\":[{\"children\":[{\"functionName\":\"g\",\"id\":3}],\"functionName\":\"f\","
		"\"id\":2}],\"functionName\":\"(root)\",\"id\":1},\"samples\":[3,2,2],\"timestamps\":[1,5,7]}",
		"f 5000\nf;g 4000\n", "");
}

static void a_broken_v8_tree_is_refused(void **state)
{
	assert_refused(NODES ",\"samples\":[4]}", "node 4 is used");
	assert_refused(NODES ",\"samples\":[5],\"timeDeltas\":[1,2]}", "1 samples but 2 times");
	assert_refused("{\"nodes\":[{\"id\":1,\"parent\":1,\"hitCount\":1,\"callFrame\":{\"functionName\":\"f\"}}]}",
		       "cycle");
}

/* Strings "", "f", "m" and "ms"; a nameless column in ms; the mapping m at 0x10, from offset 2; location 9, which is f;
 * location 8, which is the address 0x15; a sample of 3 with both, unpacked; and a sample of -1 with the first. */
static const char foreign_pprof[] = "\x12\x06\x08\x09\x08\x08\x10\x03"
				    "\x12\x0d\x08\x09\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
				    "\x22\x06\x08\x09\x22\x02\x08\x07"
				    "\x22\x06\x08\x08\x10\x04\x18\x15"
				    "\x1a\x08\x08\x04\x10\x10\x20\x02\x28\x02"
				    "\x2a\x04\x08\x07\x10\x01"
				    "\x0a\x02\x10\x03"
				    "\x32\x00\x32\x01\x66\x32\x01m\x32\x02ms";

static void pprof_may_lack_names_and_have_negative_values(void **state)
{
	AUTO_OUTCOME outcome = outcome_of_bytes(foreign_pprof, sizeof(foreign_pprof) - 1, NULL);

	assert_folds_to(&outcome, "[m+0x7];f 3000000\n");
	assert_has(outcome.warnings, "1 negative values count as 0");
}

static void every_truncation_of_our_files_is_refused(void **state)
{
	AUTO_OUTCOME original = read_text("a;b 1\nc 2\n", NULL);
	profile_writer *const writers[] = { speedscope_write, pprof_write };

	for (unsigned i = 0; i < 4; i++) {
		AUTO_VEC struct byte_vec bytes = bytes_of_profile(original.profile, writers[i % 2],
								  (struct write_options){ 0 }, i / 2 ? OUTPUT_GZIP : 0);

		/* JSON needs no final newline. */
		for (size_t size = 1; size < bytes.len - (i == 0); size++) {
			AUTO_OUTCOME cut = outcome_of_bytes(bytes.items, size, NULL);

			assert_string_not_equal(cut.error, "");
		}
	}
}

static char *spell_file(const char *path)
{
	FILE *file = fopen(path, "rbe");
	AUTO(profile) profile = NULL;

	assert_non_null(file);
	assert_null(read_profile(file, &(struct read_request){ 0 }, &profile));
	fclose(file);
	return spell_profile(profile, true);
}

static void old_and_new_firefox_profiles_give_the_same_stacks(void **state)
{
	static const char *const paths[] = { "tests/fuzz/corpus/firefox/version-55",
					     "tests/fuzz/corpus/firefox/version-75" };

	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		AUTO_FREE char *text = spell_file(paths[i]);

		assert_non_null(strstr(text, "7|8|a|t|"));
		assert_non_null(strstr(text, " <main|/bin/a||a.c|3|4|native|0> 1 2000000 @2000000:2000000\n"));
		assert_non_null(strstr(text, "native|0> <leaf||||0|0|kernel|0> 4 8000000 @0:2000000 @6000000:"));
	}
}

static void trace_events_nest_by_their_times_whatever_their_order(void **state)
{
	AUTO_FREE char *text = spell_file("tests/fuzz/corpus/trace/list");
	double inner = strtod(strstr(text, "<outer||||0|0|native|0> <inner||||0|0|native|0> ") + 48, NULL);
	double next = strtod(strstr(text, "<outer||||0|0|native|0> <next||||0|0|native|0> ") + 47, NULL);

	assert_non_null(strstr(text, "1|0|app|io|"));
	assert_null(strstr(text, "undated"));
	assert_float_equal(inner, 200, 0.01);
	assert_float_equal(next, 1000, 0.01);
}

static void other_files_are_named_for_what_they_are(void **state)
{
	assert_refused("<?xml version=\"1.0\"?>\n<svg>", "SVG picture");
	assert_refused("{\"traceEvents\":[]}", "Chrome trace with no events");
	assert_refused("{\"meta\":{\"version\":30,\"stackwalk\":1}}", "Gecko profile");
	assert_refused("{\n \"a\": 1\n}\n", "JSON of an unknown kind");
	assert_refused("# only this\n\n", "it is empty");
	assert_refused("\nDear reader,\nhello\n", "line 2: its format is unknown");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(untidy_folded_files_read_as_clean_ones),
		cmocka_unit_test(utf_16_of_either_order_is_decoded),
		cmocka_unit_test(skipped_lines_are_reported_by_number),
		cmocka_unit_test(folded_frames_keep_their_marks_and_places),
		cmocka_unit_test(two_counts_are_told_from_a_name_that_ends_in_a_number),
		cmocka_unit_test(perf_headers_are_read_from_the_right),
		cmocka_unit_test(perf_frames_lose_only_offsets_and_parameters),
		cmocka_unit_test(the_first_event_is_used_unless_another_is_named),
		cmocka_unit_test(an_event_is_one_on_every_kind_of_core),
		cmocka_unit_test(other_fields_of_perf_leave_the_frame_alone),
		cmocka_unit_test(speedscope_members_may_come_in_any_order),
		cmocka_unit_test(events_give_the_time_between_them),
		cmocka_unit_test(an_event_a_little_before_the_last_takes_its_time),
		cmocka_unit_test(a_py_spy_title_gives_the_process_and_thread),
		cmocka_unit_test(invalid_speedscope_is_refused_with_its_place),
		cmocka_unit_test(weights_that_a_script_changed_overrule_our_key),
		cmocka_unit_test(a_v8_sample_lasts_until_the_next),
		cmocka_unit_test(a_broken_v8_tree_is_refused),
		cmocka_unit_test(pprof_may_lack_names_and_have_negative_values),
		cmocka_unit_test(every_truncation_of_our_files_is_refused),
		cmocka_unit_test(old_and_new_firefox_profiles_give_the_same_stacks),
		cmocka_unit_test(trace_events_nest_by_their_times_whatever_their_order),
		cmocka_unit_test(other_files_are_named_for_what_they_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
