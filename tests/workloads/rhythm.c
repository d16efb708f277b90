/* rhythm HZ SECONDS: works in step with the clock, for the first tenth of each period in `beat` and then in `rest`.
 * rhythm faults ROUNDS: in each round, takes one page fault in `beat` and nine in `rest`. */
#include "tests/workloads/burn.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE 4096

BURN_INLINE int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

BURN_INLINE void work(int64_t until, volatile char *pages, long count)
{
	for (long i = 0; i < count; i++)
		pages[i * PAGE] = 1;
	while (now() < until)
		spin(50);
}

FRAME static void beat(int64_t until, char *pages)
{
	work(until, pages, pages ? 1 : 0);
}

FRAME static void rest(int64_t until, char *pages)
{
	work(until, pages, pages ? 9 : 0);
}

static void fault(long rounds)
{
	char *pages = mmap(NULL, 10 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < rounds; i++) {
		beat(0, pages);
		rest(0, pages + PAGE);
		madvise(pages, 10 * PAGE, MADV_DONTNEED);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (strcmp(argv[1], "faults") == 0) {
		fault(strtol(argv[2], NULL, 10));
		return 0;
	}
	int64_t period = (int64_t)(1e9 / strtod(argv[1], NULL) + 0.5);
	double end = thread_cpu_seconds() + strtod(argv[2], NULL);
	for (int64_t at = now(); thread_cpu_seconds() < end; at += period) {
		beat(at + period / 10, NULL);
		rest(at + period, NULL);
	}
	return 0;
}
