#include "base/worker.h"

#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static void note_cpus(void *context, void *job)
{
	sched_getaffinity(0, sizeof(cpu_set_t), job);
}

static cpu_set_t cpus_of(struct worker *worker)
{
	cpu_set_t cpus = { 0 };

	worker_add(worker, &cpus);
	while (!worker_take(worker))
		usleep(1000);
	return cpus;
}

static void a_worker_keeps_off_its_owners_cpu_until_it_is_let_back(void **state)
{
	struct worker *worker;
	cpu_set_t all, seen;

	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	assert_null(worker_start("test", note_cpus, NULL, -1, &worker));
	worker_keep_apart(worker, true);
	seen = cpus_of(worker);
	assert_int_equal(CPU_COUNT(&seen), CPU_COUNT(&all) > 1 ? CPU_COUNT(&all) - 1 : 1);
	worker_keep_apart(worker, false);
	seen = cpus_of(worker);
	assert_true(CPU_EQUAL(&seen, &all));
	worker_stop(worker, note_cpus);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_worker_keeps_off_its_owners_cpu_until_it_is_let_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
