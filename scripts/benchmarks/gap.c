/* gap SECONDS: spins on the time-stamp counter, 30 frames deep. Prints the median of the gaps that interrupts leave,
 * in microseconds. */
#include "tests/workloads/burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

#define MAX_GAPS 200000
/* Longer than a cache miss, shorter than any interrupt. */
#define SHORTEST_GAP_TICKS 3000

static uint64_t gaps[MAX_GAPS];
static size_t count;

FRAME static void watch(uint64_t ticks)
{
	for (uint64_t last = __rdtsc(), end = last + ticks, now; (now = __rdtsc()) < end; last = now)
		if (now - last > SHORTEST_GAP_TICKS && count < MAX_GAPS)
			gaps[count++] = now - last;
}

/* Distinct functions that save registers, since one recursive function would flatter any cache of rules. */
#define LEVEL(name, callee)                                                                                            \
	FRAME static void name(uint64_t ticks)                                                                         \
	{                                                                                                              \
		callee(ticks);                                                                                         \
		__asm__ volatile("" : : : "rbx", "r12", "memory");                                                     \
	}
#define FIVE_LEVELS(name, callee)                                                                                      \
	LEVEL(name##4, callee)                                                                                         \
	LEVEL(name##3, name##4) LEVEL(name##2, name##3) LEVEL(name##1, name##2) LEVEL(name, name##1)

/* clang-format off */
FIVE_LEVELS(e, watch)
FIVE_LEVELS(d, e)
FIVE_LEVELS(c, d)
FIVE_LEVELS(b, c)
FIVE_LEVELS(a, b)
/* clang-format on */

static double wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare(const void *left, const void *right)
{
	return (*(const uint64_t *)left > *(const uint64_t *)right) -
	       (*(const uint64_t *)left < *(const uint64_t *)right);
}

int main(int argc, char **argv)
{
	double start = wall_seconds();
	uint64_t first = __rdtsc();

	burn(0.02);
	double ticks_a_second = (double)(__rdtsc() - first) / (wall_seconds() - start);

	a((uint64_t)(ticks_a_second * (argc > 1 ? strtod(argv[1], NULL) : 1)));
	qsort(gaps, count, sizeof(*gaps), compare);
	uint64_t median = gaps[count / 2];

	printf("%.3f\n", (double)median / ticks_a_second * 1e6);
	return 0;
}
