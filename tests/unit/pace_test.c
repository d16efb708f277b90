#include "base/clock.h"
#include "base/hash.h"
#include "sources/perf/pace.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PHASES = 10 };

/* Runs a timer as the kernel does for 200 s, and counts its samples by their phase in work of the given period. */
static void simulate(uint64_t mean, uint64_t work_period, double *by_phase)
{
	struct pace pace = { 0 };
	uint64_t samples = 0;

	for (uint64_t now = 0; now < 200 * NS_PER_S;) {
		uint64_t random = hash_bytes(work_period, &now, sizeof(now));
		uint64_t stretch = pace_stretch(mean, random);
		uint64_t period = pace_restart(&pace, mean, stretch, now, random);

		for (uint64_t at = now + period; at <= now + stretch; at += period, samples++) {
			by_phase[at % work_period * PHASES / work_period]++;
			assert_true(fabs((double)samples + 1 - (double)at / (double)mean) < 3 + 5e6 / (double)mean);
		}
		now += stretch;
	}
}

static void samples_keep_up_with_time_and_cover_every_phase(void **state)
{
	static const uint64_t means[] = { NS_PER_S / 99, NS_PER_S / 999, NS_PER_S / 4000 };
	static const double ratios[] = { 1, 2, 10, 0.5, 0.25, 0.99, 0.999 };

	for (size_t i = 0; i < sizeof(means) / sizeof(*means); i++) {
		for (size_t j = 0; j < sizeof(ratios) / sizeof(*ratios); j++) {
			double by_phase[PHASES] = { 0 };
			double expected = 200.0 * NS_PER_S / (double)means[i] / PHASES;

			simulate(means[i], (uint64_t)((double)means[i] * ratios[j]), by_phase);
			for (int phase = 0; phase < PHASES; phase++)
				assert_float_equal(by_phase[phase], expected, expected * 0.2);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(samples_keep_up_with_time_and_cover_every_phase) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
