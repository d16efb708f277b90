#include "process/processes.h"

#include "base/clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

/* Above the kernel's largest PID. */
enum { NO_PROCESS = (1 << 22) + 1 };
#define HOUR (3600 * NS_PER_S)

static void the_child_of_a_process_that_slept_for_an_hour_is_followed(void **state)
{
	struct processes *processes = processes_create(FOLLOW_CHILDREN, (struct token_source){ 0 });
	uint64_t later = clock_now() + HOUR;

	processes_follow(processes, (uint32_t)getpid());
	processes_forget_before(processes, later);
	processes_fork(processes, (uint32_t)getpid(), NO_PROCESS, later);
	assert_non_null(processes_current(processes, NO_PROCESS));
	processes_destroy(processes);
}

static void a_process_whose_exit_was_missed_is_forgotten(void **state)
{
	struct processes *processes = processes_create(FOLLOW_CHILDREN, (struct token_source){ 0 });

	processes_follow(processes, NO_PROCESS);
	assert_non_null(processes_current(processes, NO_PROCESS));
	processes_forget_before(processes, clock_now() + HOUR);
	assert_null(processes_current(processes, NO_PROCESS));
	processes_destroy(processes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_child_of_a_process_that_slept_for_an_hour_is_followed),
		cmocka_unit_test(a_process_whose_exit_was_missed_is_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
