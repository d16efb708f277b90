#include "base/memory.h"
#include "cli/rotation.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_next(struct rotation *rotation, time_t time, const char *expected)
{
	AUTO_FREE char *name = rotation_next(rotation, time);

	assert_string_equal(name, expected);
}

static void no_two_intervals_share_a_name_when_daylight_saving_ends(void **state)
{
	/* 2026-10-25 01:00 UTC, when central Europe's clocks go from 03:00 back to 02:00. */
	const time_t change = 1792890000;
	struct rotation rotation;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	rotation_init(&rotation, "%H%M.pb.gz", 0);
	assert_next(&rotation, change - 1800, "0230.pb.gz");
	assert_next(&rotation, change - 1790, "0230_2.pb.gz");
	assert_next(&rotation, change, "0200_again.pb.gz");
	assert_next(&rotation, change + 1800, "0230_again.pb.gz");
	assert_next(&rotation, change + 3600, "0300.pb.gz");
	rotation_deinit(&rotation);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_two_intervals_share_a_name_when_daylight_saving_ends) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
