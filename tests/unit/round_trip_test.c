#include "base/hash.h"
#include "formats/input/limits.h"
#include "formats/read_back.h"
#include "profile/addresses.h"
#include "profile/metrics.h"
#include "tests/unit/profile_files.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

enum { SEEDS = 150 };

static const char *const names[] = {
	"main", "a;b", "two\nlines", "]]></script>", "\"q\\", "é\U0001F525", "\x1b[2J", "worker 7", "# hash", "{", "",
};

static const struct {
	const char *name;
	enum unit unit;
	double step; /* values are multiples of it */
} metrics[] = {
	{ METRIC_SAMPLES, UNIT_COUNT, 1 },	     { METRIC_TIME, UNIT_NANOSECONDS, 1e9 / 99 },
	{ METRIC_WAIT_SQUARED, UNIT_OTHER, 1.7e23 }, { METRIC_CALLS, UNIT_COUNT, 1000003 },
	{ METRIC_ALLOCATIONS, UNIT_COUNT, 0.1 },     { METRIC_WAIT_MAX, UNIT_NANOSECONDS, 1234 },
	{ METRIC_BYTES, UNIT_BYTES, 1e15 },
};

struct maker {
	struct profile *profile;
	uint64_t state;
};

static uint32_t below(struct maker *maker, size_t limit)
{
	maker->state++;
	return (uint32_t)(hash_bytes(0, &maker->state, sizeof(maker->state)) % limit);
}

static string_id any_text(struct maker *maker)
{
	return profile_add_string(maker->profile, names[below(maker, ARRAY_LEN(names))]);
}

/* Half of the frames are another tier of one that exists. */
static void add_frames(struct maker *maker)
{
	struct frame frame = { .kind = FRAME_JIT };

	for (int i = 0; i < 12; i++) {
		if (frame.kind == FRAME_JIT && below(maker, 2)) {
			frame.kind = FRAME_INTERPRETED;
		} else {
			frame = (struct frame){ .name = any_text(maker) };
			frame.module = below(maker, 2) ? any_text(maker) : 0;
			frame.build_id = below(maker, 4) ? 0 : any_text(maker);
			frame.file = any_text(maker);
			frame.start_line = below(maker, 3);
			frame.start_column = below(maker, 3);
			frame.line = below(maker, 3);
			frame.kind = below(maker, FRAME_KIND_COUNT);
			frame.inlined = below(maker, 2);
		}
		profile_add_frame(maker->profile, &frame);
	}
}

/* Two functions get many addresses, so that their stacks have parts and some choices take two digits. */
static void add_addresses(struct maker *maker, size_t count)
{
	const struct profile_mapping high = { 0xffffffff81000000, 0xffffffff82000000, 0x200000 };

	for (size_t i = 0; i < count; i++) {
		struct frame frame = *profile_frame(maker->profile, below(maker, 2));

		frame.mapping = below(maker, 8) ? MAPPING_OWN : profile_add_mapping(maker->profile, &high);
		frame.address = profile_mapping(maker->profile, frame.mapping)->start + below(maker, 1000);
		profile_add_frame(maker->profile, &frame);
	}
}

static void add_thread(struct maker *maker)
{
	struct thread thread = { .pid = below(maker, 3) };
	string_id *texts[] = { &thread.process,	      &thread.name,	 &thread.label,
			       &thread.cgroup,	      &thread.container, &thread.unit,
			       &thread.pod_namespace, &thread.pod,	 &thread.pod_container };

	thread.tid = below(maker, 3);
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = below(maker, 2) ? any_text(maker) : 0;
	profile_add_thread(maker->profile, &thread);
}

static void add_sample(struct maker *maker, bool with_timeline)
{
	struct profile *profile = maker->profile;
	uint32_t frames[5];
	size_t depth = below(maker, ARRAY_LEN(frames) + 1);

	for (size_t level = 0; level < depth; level++)
		frames[level] = below(maker, profile->frames.len);
	uint32_t sample = profile_add_sample(profile, below(maker, profile->threads.len),
					     profile_add_stack(profile, frames, depth));
	for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
		double value = below(maker, 4) * metrics[metric].step;

		profile_add_value(profile, sample, metric, value);
		if (with_timeline && metric == profile_default_metric(profile) && value > 0)
			vec_push(&profile->timeline, { profile->timeline.len * 1000, value, sample });
	}
}

static void add_info(struct maker *maker)
{
	struct profile *profile = maker->profile;
	struct profile_info *info = &profile->info;

	*info = (struct profile_info){ .start_time = 1700000000123456789,
				       .duration = 5,
				       .period = 1e9 / 99,
				       .frequency = 99,
				       .naming = NAMING_LINES,
				       .taken = 9,
				       .user_stacks = 8,
				       .copied = 7 };
	info->target = any_text(maker);
	info->mode = any_text(maker);
	info->event = any_text(maker);
	info->host = any_text(maker);
	info->kernel = any_text(maker);
	if (profile->metrics.len > 3 && below(maker, 2))
		info->default_metric = profile->metrics.items[3].name;
	profile_add_tally(&info->lost, any_text(maker), 0, 2);
	profile_add_tally(&info->incomplete, info->host, any_text(maker), 3);
	profile_add_once(profile, &info->notes, "A <note>.");
	profile_add_once(profile, &info->lower_bounds, METRIC_CALLS);
	struct distribution *distribution = profile_add_distribution(profile, 0, 2);
	*distribution = (struct distribution){ 0, 2, 3, -4, 5 };
	distribution->buckets[below(maker, DISTRIBUTION_BUCKETS)] = 3;
}

static struct profile *make_profile(uint64_t seed)
{
	struct maker maker = { profile_create(), seed << 32 };

	for (size_t i = 0; i <= seed % ARRAY_LEN(metrics); i++) {
		profile_add_metric(maker.profile, metrics[i].name, metrics[i].unit);
		if (metrics[i].unit == UNIT_OTHER)
			vec_last(&maker.profile->metrics).other_unit = profile_add_string(maker.profile, "ns^2");
	}
	add_frames(&maker);
	add_addresses(&maker, seed % 3 * 150);
	add_info(&maker);
	for (int i = 0; i < 3; i++)
		add_thread(&maker);
	for (uint64_t i = 0; i < seed % 30 * (seed % 3 == 2 ? 8 : 1); i++)
		add_sample(&maker, seed % 4 == 1);
	return maker.profile;
}

static void assert_kept(const struct profile *profile, profile_writer *write, struct write_options options,
			unsigned flags)
{
	AUTO_VEC struct byte_vec bytes = bytes_of_profile(profile, write, options, flags);
	AUTO_OUTCOME again = outcome_of_bytes(bytes.items, bytes.len, NULL);

	assert_string_equal(again.error, "");
	assert_string_equal(again.warnings, "");
	bool keeps_ticks = write == speedscope_write || write == otlp_write;
	AUTO_FREE char *before = spell_profile(profile, keeps_ticks);
	AUTO_FREE char *after = spell_profile(again.profile, keeps_ticks);
	assert_string_equal(after, before);
}

static void speedscope_keeps_everything(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);

		assert_kept(profile, speedscope_write, (struct write_options){ 0 }, 0);
		assert_kept(profile, speedscope_write, (struct write_options){ .compact = true }, OUTPUT_GZIP);
	}
}

static void pprof_keeps_everything_but_the_timeline(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);

		assert_kept(profile, pprof_write, (struct write_options){ 0 }, seed % 2 ? OUTPUT_GZIP : 0);
	}
}

static void otlp_keeps_everything(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);

		assert_kept(profile, otlp_write, (struct write_options){ 0 }, seed % 2 ? OUTPUT_GZIP : 0);
	}
}

static void a_request_for_a_collector_keeps_the_totals_to_a_whole_number(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);
		AUTO_VEC struct byte_vec bytes =
			bytes_of_profile(profile, otlp_write_request, (struct write_options){ 0 }, 0);
		AUTO_OUTCOME again = outcome_of_bytes(bytes.items, bytes.len, NULL);

		assert_string_equal(again.error, "");
		for (int metric = 0; metric < (int)profile->metrics.len; metric++) {
			const char *name = metrics[metric].name;
			double total = metric_is_weight(name) ? profile_total(profile, metric) : 0;

			if (total > 0)
				assert_true(
					fabs(profile_total(again.profile, profile_find_metric(again.profile, name)) -
					     total) <= 0.5 + total * 1e-12);
		}
	}
}

static void assert_ticks_make_up_samples(const struct profile *profile)
{
	AUTO_FREE double *sums = mem_array(profile->samples.len, sizeof(*sums));

	vec_each (tick, &profile->timeline)
		sums[tick->sample] += tick->weight;
	for (uint32_t i = 0; i < profile->samples.len; i++)
		assert_true(fabs(sums[i] - profile_value(profile, i, profile_default_metric(profile))) <=
			    sums[i] * 1e-9);
}

static void the_formats_with_a_time_axis_keep_everything_but_addresses(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);

		profile_forget_addresses(&profile);
		assert_kept(profile, firefox_write, (struct write_options){ 0 }, 0);
		assert_kept(profile, trace_write, (struct write_options){ 0 }, 0);

		AUTO_VEC struct byte_vec bytes =
			bytes_of_profile(profile, firefox_write, (struct write_options){ 0 }, 0);
		AUTO_OUTCOME again = outcome_of_bytes(bytes.items, bytes.len, NULL);
		assert_int_equal(again.profile->timeline.len, profile->timeline.len);
		if (profile->timeline.len)
			assert_ticks_make_up_samples(again.profile);
	}
}

static void a_reader_that_skips_addresses_gets_the_same_figures(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);
		AUTO_VEC struct byte_vec bytes =
			bytes_of_profile(profile, speedscope_write, (struct write_options){ 0 }, 0);
		FILE *file = fmemopen(bytes.items, bytes.len, "r");
		AUTO(profile) plain = NULL;

		assert_null(read_profile(file, &(struct read_request){ 0 }, &plain));
		fclose(file);
		assert_false(profile_has_addresses(plain));
		profile_forget_addresses(&profile);
		AUTO_FREE char *before = spell_profile(profile, true);
		AUTO_FREE char *after = spell_profile(plain, true);
		assert_string_equal(after, before);
		assert_int_equal(plain->info.naming, NAMING_LINES);
	}
}

static void speedscopes_own_weights_sum_to_the_total(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);
		AUTO_VEC struct byte_vec bytes =
			bytes_of_profile(profile, speedscope_write, (struct write_options){ 0 }, 0);
		double total = profile_total(profile, profile_default_metric(profile));

		strstr(bytes.items, "\"flametap\":")[1] = 'F';
		AUTO_OUTCOME foreign = outcome_of_bytes(bytes.items, bytes.len, NULL);
		assert_string_equal(foreign.error, "");
		assert_true(fabs(profile_total(foreign.profile, profile_default_metric(foreign.profile)) - total) <=
			    total * 1e-12);
	}
}

static void folded_keeps_the_count_whatever_the_names(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);

		profile->info.default_metric = profile_add_string(profile, METRIC_SAMPLES);
		if (profile_total(profile, 0) == 0)
			continue;
		AUTO_VEC struct byte_vec bytes =
			bytes_of_profile(profile, folded_write, (struct write_options){ 0 }, 0);
		AUTO_OUTCOME again = outcome_of_bytes(bytes.items, bytes.len, NULL);
		assert_string_equal(again.error, "");
		assert_string_equal(again.warnings, "");
		assert_int_equal(profile_total(again.profile, 0), profile_total(profile, 0));
	}
}

static void what_may_be_written_can_be_read_whatever_its_values(void **state)
{
	profile_writer *const writers[] = { speedscope_write, pprof_write, folded_write,
					    firefox_write,    trace_write, otlp_write };
	const struct write_options options = { .compact = true };
	size_t refused = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		AUTO(profile) profile = make_profile(seed);
		profile_writer *write = writers[seed / 3 % ARRAY_LEN(writers)];

		vec_free(&profile->timeline);
		vec_each (value, &profile->values)
			*value *= pow(10, 30 + (double)(seed % 35));
		struct error *error = read_back_check(profile, write, &options);
		refused += error != NULL;
		AUTO_VEC struct byte_vec bytes = bytes_of_profile(profile, write, options, 0);
		if (!error && bytes.len) {
			AUTO_OUTCOME again = outcome_of_bytes(bytes.items, bytes.len, NULL);

			assert_string_equal(again.error, "");
			assert_string_equal(again.warnings, "");
		}
		error_destroy(error);
	}
	assert_in_range(refused, 10, SEEDS - 10);
}

static void a_profile_with_nothing_in_it_is_kept(void **state)
{
	AUTO(profile) profile = profile_create();

	assert_kept(profile, speedscope_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, pprof_write, (struct write_options){ 0 }, OUTPUT_GZIP);
	assert_kept(profile, firefox_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, trace_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, otlp_write, (struct write_options){ 0 }, 0);
	AUTO_VEC struct byte_vec graph = bytes_of_profile(profile, landmarks_write, (struct write_options){ 0 }, 0);
	assert_non_null(strstr(graph.items, "\"ROOT\""));
}

static void the_deepest_stack_is_kept(void **state)
{
	AUTO(profile) profile = make_profile(0);
	AUTO_FREE uint32_t *frames = mem_array(LIMIT_STACK_DEPTH, sizeof(*frames));

	for (size_t level = 0; level < LIMIT_STACK_DEPTH; level++)
		frames[level] = level % profile->frames.len;
	profile_add_value(profile,
			  profile_add_sample(profile, 0, profile_add_stack(profile, frames, LIMIT_STACK_DEPTH)), 0, 2);
	assert_kept(profile, speedscope_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, pprof_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, firefox_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, trace_write, (struct write_options){ 0 }, 0);
	assert_kept(profile, otlp_write, (struct write_options){ 0 }, 0);
	AUTO_VEC struct byte_vec graph = bytes_of_profile(profile, landmarks_write, (struct write_options){ 0 }, 0);
	assert_non_null(strstr(graph.items, "{\"id\":16384,"));
}

/* What the two files were made from. They must never be written again: later versions have to read them. */
#define MAIN "<main|/usr/bin/shop|00c0ffee|/src/shop/main.c|10|0|native|0>"
#define PARSE "<parse|/usr/bin/shop|00c0ffee|/src/shop/parse.h|20|27|native|1>"
#define LOOKUP "<lookup|/usr/bin/shop|00c0ffee|/src/shop/main.c|50|0|native|0>"
#define WORKER "812|815|shop|worker||/system.slice/shop.service|0123456789ab|shop.service "
static const char version_1[] =
	"shop|wall|cpu-clock|web1|6.1.0||1700000000123456789|120000000|10000000|100|10|9|2\n"
	"lost ring full 1\nincomplete no rule /usr/bin/shop 1\nlower bound calls\nnote A note.\n"
	"metric samples count\nmetric time nanoseconds\nmetric calls count\nmetric bytes bytes\n"
	"metric allocations count\nmetric wait-max nanoseconds\n"
	"argument 2 7 19 79 " LOOKUP " 1:4 3:3\n"
	"812|812|shop|shop|||| " MAIN " " PARSE " 2 20000000 0 0 0 0\n" WORKER
	"<[lost: ring full]||||0|0|marker|0> 1 10000000 0 0 0 0\n" WORKER MAIN
	" <[waiting: blocked]||||0|0|marker|0> 1 50000000 0 0 0 50000000\n" WORKER MAIN " " LOOKUP
	" 0 0 7 4096 2.5 0\n" WORKER MAIN " " PARSE
	" <vfs_read|[kernel]|||0|0|kernel|0> 2 20000000 0 0 0 0\n" WORKER MAIN
	" <render|||/srv/app.js|3|0|interpreted|0> 1 10000000 0 0 0 0\n" WORKER MAIN
	" <render|||/srv/app.js|3|0|jit|0> 3 30000000 0 0 0 0\n";

static void assert_is_version_1(const char *path, size_t ticks)
{
	FILE *file = fopen(path, "rbe");
	AUTO(profile) profile = NULL;

	assert_non_null(file);
	assert_null(read_profile(file, &(struct read_request){ 0 }, &profile));
	fclose(file);
	AUTO_FREE char *text = spell_profile(profile, false);
	assert_string_equal(text, version_1);
	assert_int_equal(profile->timeline.len, ticks);
}

static void files_of_version_1_open_whole(void **state)
{
	assert_is_version_1("tests/data/version-1.speedscope.json", 9);
	assert_is_version_1("tests/data/version-1.pb.gz", 0);
}

#define SHOP(name, address) " <" name "|/usr/bin/shop|00c0ffee||0|0|native|0>@" address "/0-ffffffffffffffff+0"
#define LIBZ " <[libz.so+0x3010]|/lib/libz.so|||0|0|native|0>"

/* The file was written from docs/formats.md, and has each form that a part can take but the plainest. */
static void addresses_of_version_1_open_whole(void **state)
{
	static const char *const samples[] = {
		SHOP("main", "1000") SHOP("[shop+0x2000]", "2003") " 2 20000000 @1:20000000\n",
		SHOP("main", "1010") SHOP("[shop+0x2000]", "2000") " 1 10000000 @0:10000000\n",
		SHOP("main", "1010") LIBZ "@7f0000000010/7f0000000000-7f0000001000+3000 1 25000000 @2:25000000\n",
		SHOP("main", "1010") LIBZ " 1 5000000 @3:5000000\n",
	};
	FILE *file = fopen("tests/data/version-1-addresses.speedscope.json", "rbe");
	AUTO(profile) profile = NULL;

	assert_non_null(file);
	assert_null(read_profile(file, &(struct read_request){ .addresses = true }, &profile));
	fclose(file);
	AUTO_FREE char *text = spell_profile(profile, true);
	assert_int_equal(profile->samples.len, ARRAY_LEN(samples));
	for (size_t i = 0; i < ARRAY_LEN(samples); i++)
		assert_non_null(strstr(text, samples[i]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(speedscope_keeps_everything),
		cmocka_unit_test(pprof_keeps_everything_but_the_timeline),
		cmocka_unit_test(otlp_keeps_everything),
		cmocka_unit_test(a_request_for_a_collector_keeps_the_totals_to_a_whole_number),
		cmocka_unit_test(the_formats_with_a_time_axis_keep_everything_but_addresses),
		cmocka_unit_test(a_reader_that_skips_addresses_gets_the_same_figures),
		cmocka_unit_test(speedscopes_own_weights_sum_to_the_total),
		cmocka_unit_test(folded_keeps_the_count_whatever_the_names),
		cmocka_unit_test(what_may_be_written_can_be_read_whatever_its_values),
		cmocka_unit_test(a_profile_with_nothing_in_it_is_kept),
		cmocka_unit_test(the_deepest_stack_is_kept),
		cmocka_unit_test(files_of_version_1_open_whole),
		cmocka_unit_test(addresses_of_version_1_open_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
