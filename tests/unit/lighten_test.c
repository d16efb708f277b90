#include "profile/lighten.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

/* Each letter of `path` is a frame. */
static void add(struct profile *profile, uint32_t tid, const char *path, double time, double bytes)
{
	uint32_t frames[16];
	size_t depth = strlen(path);

	for (size_t i = 0; i < depth; i++)
		frames[i] = profile_add_frame(profile,
					      &(struct frame){ profile_add_string(profile, (char[]){ path[i], 0 }) });
	uint32_t sample = profile_add_sample(profile, profile_add_thread(profile, &(struct thread){ .tid = tid }),
					     profile_add_stack(profile, frames, depth));
	profile_add_value(profile, sample, profile_add_metric(profile, METRIC_TIME, UNIT_NANOSECONDS), time);
	profile_add_value(profile, sample, profile_add_metric(profile, METRIC_BYTES, UNIT_BYTES), bytes);
}

/* The time of the stacks that are `path`, or with `below`, that begin with it. */
static double time_of(const struct profile *profile, const char *path, bool below)
{
	double time = 0;

	for (uint32_t i = 0; i < profile->samples.len; i++) {
		struct stack stack = profile_stack(profile, profile_sample(profile, i)->stack);
		char spelled[17] = "";

		for (size_t level = 0; level < stack.depth; level++)
			spelled[level] = *profile_string(profile, profile_frame(profile, stack.frames[level])->name);
		if (strncmp(spelled, path, strlen(path) + !below) == 0)
			time += profile_value(profile, i, 0);
	}
	return time;
}

static void light_stacks_go_to_their_nearest_common_caller(void **state)
{
	AUTO(profile) profile = profile_create();

	add(profile, 1, "mh", 100, 0);
	add(profile, 1, "mabx", 1, 0);
	add(profile, 1, "maby", 2, 0);
	add(profile, 1, "mabz", 30, 0);
	profile_lighten(&profile, 3);
	assert_int_equal(profile->samples.len, 3);
	assert_int_equal(time_of(profile, "mh", false), 100);
	assert_int_equal(time_of(profile, "mabz", false), 30);
	assert_int_equal(time_of(profile, "mab", false), 3);
	assert_int_equal(profile->info.notes.len, 1);
}

static void a_profile_within_the_limit_is_left_alone(void **state)
{
	AUTO(profile) profile = profile_create();

	add(profile, 1, "ma", 1, 0);
	add(profile, 2, "ma", 1, 0);
	profile_lighten(&profile, 2);
	assert_int_equal(time_of(profile, "ma", false), 2);
	assert_int_equal(profile->info.notes.len, 0);
}

static void threads_past_the_limit_share_one_marked_stack(void **state)
{
	AUTO(profile) profile = profile_create();

	for (uint32_t tid = 1; tid <= 10; tid++)
		add(profile, tid, "ma", tid, 0);
	profile_lighten(&profile, 3);
	assert_int_equal(time_of(profile, "ma", false), 10 + 9);
	assert_int_equal(time_of(profile, "[", false), 55 - 19);
}

static void any_limit_is_met_and_used_and_keeps_the_totals(void **state)
{
	unsigned seed = 1;

	for (size_t limit = 1; limit < 120; limit++) {
		AUTO(profile) profile = profile_create();

		for (int i = 0; i < 400; i++) {
			char path[8] = "";

			for (int level = rand_r(&seed) % 7; level-- > 0;)
				path[level] = (char)('a' + rand_r(&seed) % 3);
			add(profile, 1 + (uint32_t)rand_r(&seed) % 3, path, rand_r(&seed) % 3, rand_r(&seed) % 2);
		}
		double time = profile_total(profile, 0);
		double bytes = profile_total(profile, 1);
		double under_a = time_of(profile, "a", true);

		profile_lighten(&profile, limit);
		assert_int_equal(profile->samples.len, limit);
		assert_int_equal(profile_total(profile, 0), time);
		assert_int_equal(profile_total(profile, 1), bytes);
		if (limit > 30)
			assert_int_equal(time_of(profile, "a", true), under_a);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(light_stacks_go_to_their_nearest_common_caller),
		cmocka_unit_test(a_profile_within_the_limit_is_left_alone),
		cmocka_unit_test(threads_past_the_limit_share_one_marked_stack),
		cmocka_unit_test(any_limit_is_met_and_used_and_keeps_the_totals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
