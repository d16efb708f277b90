#include "capture/errands.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

struct reading {
	struct errand errand;
	uint64_t wanted, done;
};

static void read_on(struct errand *errand, const struct memory *memory)
{
	struct reading *reading = (struct reading *)errand;

	while (reading->done < reading->wanted && memory_number(memory, (uintptr_t)&reading->wanted, sizeof(uint64_t)))
		reading->done++;
}

static void keep(struct errand *errand)
{
}

static void await(struct errands *errands, uint64_t count)
{
	for (int look = 0; look < 3000 && errands_finished(errands) < count; look++) {
		usleep(10000);
		errands_update(errands);
	}
	assert_int_equal(errands_finished(errands), count);
}

static void an_endless_errand_gives_way_to_the_next(void **state)
{
	struct errand errand = { read_on, keep, (uint32_t)getpid(), (uint32_t)getpid() };
	struct reading endless = { errand, UINT64_MAX }, next = { errand, 3 };
	struct errands *errands;

	assert_null(errands_create(-1, &errands));
	errands_add(errands, &endless.errand);
	errands_add(errands, &next.errand);
	await(errands, 2);
	errands_destroy(errands);
	assert_true(endless.done > 0);
	assert_int_equal(next.done, next.wanted);
}

static void no_errand_reads_after_the_deadline_until_it_is_lifted(void **state)
{
	struct errand errand = { read_on, keep, (uint32_t)getpid(), (uint32_t)getpid() };
	struct reading late = { errand, 3 }, next = { errand, 3 };
	struct errands *errands;

	assert_null(errands_create(-1, &errands));
	errands_set_deadline(errands, 0);
	errands_add(errands, &late.errand);
	await(errands, 1);
	errands_set_deadline(errands, UINT64_MAX);
	errands_add(errands, &next.errand);
	await(errands, 2);
	errands_destroy(errands);
	assert_int_equal(late.done, 0);
	assert_int_equal(next.done, next.wanted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_endless_errand_gives_way_to_the_next),
		cmocka_unit_test(no_errand_reads_after_the_deadline_until_it_is_lifted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
