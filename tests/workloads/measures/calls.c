/* calls all | calls tight N: makes known numbers of calls.
 *
 * all: fibonacci 1,973 times by recursion; step 4 x 1,000 times from threads, 3 x 500 times from forks and 7 times from
 * main; take with each of -50 to 149; getppid 11 times, and once more in each fork. */
#include "tests/workloads/burn.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME static long fibonacci(long n)
{
	if (n < 2)
		return n;
	long sum = fibonacci(n - 1);
	KEEP_FRAME();
	sum += fibonacci(n - 2);
	__asm__ volatile("" : "+r"(sum));
	return sum;
}

FRAME static void step(void)
{
	spin(1);
}

FRAME static void take(const char *ignored, int value)
{
	KEEP_FRAME();
}

BURN_INLINE void steps(long count)
{
	for (long i = 0; i < count; i++)
		step();
	KEEP_FRAME();
}

FRAME static void *in_thread(void *argument)
{
	steps(1000);
	return NULL;
}

FRAME static void in_fork(void)
{
	steps(500);
	getppid();
	_exit(0);
}

int main(int argc, char **argv)
{
	pthread_t threads[4];

	if (argc > 2 && strcmp(argv[1], "tight") == 0) {
		steps(strtol(argv[2], NULL, 10));
		return 0;
	}
	steps(7);
	for (int i = 0; i < 11; i++) {
		pid_t (*volatile ask)(void) = getppid;

		ask();
	}
	for (int value = -50; value < 150; value++)
		take("", value);
	for (int i = 0; i < 3; i++) {
		if (fork() == 0)
			in_fork();
	}
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, in_thread, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	while (wait(NULL) > 0)
		;
	usleep(50000); /* the others may all have ended before it waited for them */
	return fibonacci(15) != 610;
}
