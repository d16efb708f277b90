#include "base/clock.h"
#include "serve/access.h"
#include "serve/history.h"
#include "serve/job.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

/* Adds slices of one sample each, every one in a function of its own. Returns the time at their end. */
static uint64_t add_slices(struct history *history, uint64_t now, int count, uint64_t length)
{
	for (int i = 0; i < count; i++) {
		struct profile *slice = profile_create();
		AUTO_FREE char *name = mem_printf("at %llu", (unsigned long long)(now += length));
		uint32_t frame = profile_add_marker(slice, name);
		uint32_t sample = profile_add_sample(slice, profile_add_thread(slice, &(struct thread){ 0 }),
						     profile_add_stack(slice, &frame, 1));

		profile_add_value(slice, sample, profile_add_metric(slice, METRIC_SAMPLES, UNIT_COUNT), 1);
		slice->info.duration = length;
		history_add(history, slice, now);
	}
	return now;
}

static uint64_t samples_in_last(const struct history *history, uint64_t seconds)
{
	AUTO(profile) profile = profile_create();

	history_read(history, seconds * NS_PER_S, profile);
	assert_int_equal(profile_total(profile, 0), profile->samples.len);
	return profile->samples.len;
}

static void the_history_is_exact_for_recent_seconds_and_forgets_old_ones(void **state)
{
	CLEANUP(history_deinit) struct history history = { 300 * NS_PER_S, SIZE_MAX };

	add_slices(&history, 0, 1000, NS_PER_S);
	assert_int_equal(samples_in_last(&history, 1), 1);
	assert_int_equal(samples_in_last(&history, 30), 30);
	assert_in_range(samples_in_last(&history, 120), 115, 125);
	assert_in_range(samples_in_last(&history, 5000), 300, 310);
	assert_in_range(history.parts.len, 1, 60);
}

static void a_flood_of_short_slices_makes_no_more_parts(void **state)
{
	CLEANUP(history_deinit) struct history history = { 300 * NS_PER_S, SIZE_MAX };

	add_slices(&history, 0, 500, 20 * NS_PER_MS);
	assert_int_equal(samples_in_last(&history, 300), 500);
	assert_in_range(history.parts.len, 10, 12);
}

static void the_history_gives_up_time_to_stay_within_its_memory(void **state)
{
	CLEANUP(history_deinit) struct history history = { 300 * NS_PER_S, 10000 };
	uint64_t now = add_slices(&history, 0, 300, NS_PER_S);

	assert_in_range(samples_in_last(&history, 300), 5, 50);
	history.max_bytes = 1;
	add_slices(&history, now, 1, NS_PER_S);
	assert_int_equal(samples_in_last(&history, 300), 1);
}

static void notes_that_differ_only_in_figures_are_kept_once_and_say_so(void **state)
{
	AUTO(profile) sum = profile_create();

	for (int i = 0; i < 3; i++) {
		AUTO(profile) slice = profile_create();
		AUTO_FREE char *note = mem_printf("The probes were hit %d times.", i);

		profile_add_once(slice, &slice->info.notes, "The kernel throttled sampling.");
		profile_add_once(slice, &slice->info.notes, note);
		job_merge(sum, slice);
	}
	assert_int_equal(sum->info.notes.len, 2);
	assert_string_equal(profile_string(sum, sum->info.notes.items[0]), "The kernel throttled sampling.");
	assert_non_null(
		strstr(profile_string(sum, sum->info.notes.items[1]), "0 times. These figures are for one second"));
}

static void only_loopback_names_pass_as_the_host(void **state)
{
	static const char *const good[] = { "localhost", "LOCALHOST:80", "127.0.0.1:6060",
					    "127.8.9.1", "[::1]",	 "[::1]:1" };
	static const char *const bad[] = { NULL,
					   "",
					   ":6060",
					   "example.com",
					   "localhost.example.com",
					   "127.0.0.1.example.com",
					   "localhost:80@example.com",
					   "example.com:localhost",
					   "0.0.0.0",
					   "[::]",
					   "[::1",
					   "[]",
					   "192.0.2.1" };

	for (size_t i = 0; i < ARRAY_LEN(good); i++)
		assert_true(access_host_is_loopback(good[i]));
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		assert_false(access_host_is_loopback(bad[i]));
}

static void an_address_is_loopback_only_if_it_says_so(void **state)
{
	static const char *const open[] = { ":6060", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[::ffff:192.0.2.1]:1" };
	static const char *const bad[] = {
		"", "6060", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:-1", "example.com:1", "::1:80"
	};
	struct access_address address;

	assert_null(access_parse_address("[::1]:0", &address));
	assert_true(address.loopback);
	for (size_t i = 0; i < ARRAY_LEN(open); i++) {
		assert_null(access_parse_address(open[i], &address));
		assert_false(address.loopback);
	}
	for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
		AUTO_FREE struct error *error = access_parse_address(bad[i], &address);

		assert_non_null(error);
	}
}

static void only_the_whole_token_matches(void **state)
{
	static const char *const bad[] = { NULL,	 "",	     "abc", "Bearer ", "Bearer ab", "Bearer abcabc",
					   "Bearer ABC", "Basic abc" };

	assert_true(access_token_matches("abc", "Bearer abc"));
	assert_true(access_token_matches("abc", "bearer  abc"));
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		assert_false(access_token_matches("abc", bad[i]));
}

/* NULL if the file is refused. */
static char *token_in(const char *bytes, size_t size)
{
	char path[] = "/tmp/flametap-token-XXXXXX";
	AUTO_CLOSE int fd = mkstemp(path);
	char *token = NULL;

	assert_int_equal(write(fd, bytes, size), size);
	error_destroy(access_read_token(path, &token));
	unlink(path);
	return token;
}

static void a_token_file_holds_one_word_however_an_editor_saved_it(void **state)
{
	AUTO_FREE char *token = token_in("\xef\xbb\xbf xyz\r\n\n", 10);
	char huge[4097];

	assert_string_equal(token, "xyz");
	assert_null(token_in("", 0));
	assert_null(token_in(" \n", 2));
	assert_null(token_in("a\nb\n", 4));
	assert_null(token_in("a\0b", 3));
	assert_null(token_in(memset(huge, 'a', sizeof(huge)), sizeof(huge)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_history_is_exact_for_recent_seconds_and_forgets_old_ones),
		cmocka_unit_test(a_flood_of_short_slices_makes_no_more_parts),
		cmocka_unit_test(the_history_gives_up_time_to_stay_within_its_memory),
		cmocka_unit_test(notes_that_differ_only_in_figures_are_kept_once_and_say_so),
		cmocka_unit_test(only_loopback_names_pass_as_the_host),
		cmocka_unit_test(an_address_is_loopback_only_if_it_says_so),
		cmocka_unit_test(only_the_whole_token_matches),
		cmocka_unit_test(a_token_file_holds_one_word_however_an_editor_saved_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
