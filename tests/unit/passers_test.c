#include "sources/perf/passers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void live_and_end(struct passers *passers, uint32_t pid)
{
	passers_note(passers, pid, PASSER_BORN);
	passers_note(passers, pid, PASSER_ENDED);
}

static void only_a_process_whose_whole_life_went_unsampled_is_skipped(void **state)
{
	struct passers passers = { 0 };

	live_and_end(&passers, 1);
	passers_note(&passers, 2, PASSER_MATTERS);
	live_and_end(&passers, 2);
	passers_note(&passers, 3, PASSER_BORN);
	passers_note(&passers, 4, PASSER_ENDED);
	assert_true(passers_include(&passers, 1));
	for (uint32_t pid = 2; pid <= 5; pid++)
		assert_false(passers_include(&passers, pid));
}

static void a_pid_that_is_used_again_or_shares_a_slot_is_never_skipped(void **state)
{
	struct passers passers = { 0 };

	live_and_end(&passers, 1);
	passers_note(&passers, 1, PASSER_BORN);
	passers_note(&passers, 2, PASSER_MATTERS);
	live_and_end(&passers, 2 + PASSER_SLOTS);
	assert_false(passers_include(&passers, 1));
	assert_false(passers_include(&passers, 2));
	assert_false(passers_include(&passers, 2 + PASSER_SLOTS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_process_whose_whole_life_went_unsampled_is_skipped),
		cmocka_unit_test(a_pid_that_is_used_again_or_shares_a_slot_is_never_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
