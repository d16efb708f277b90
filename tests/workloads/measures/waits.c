/* waits duty|roam|convoy|handoff|deadlock|vfork|ping-pong [AMOUNT]: threads that wait in known places.
 * Tests find lines of this file by the comments that end them. */
#include "tests/workloads/burn.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct locks {
	pthread_mutex_t a, b;
	pthread_barrier_t both_hold_one;
	long rounds;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

FRAME static void nap(double seconds)
{
	usleep((useconds_t)(seconds * 1e6));
	KEEP_FRAME();
}

FRAME static void compute(double seconds)
{
	burn(seconds);
}

static void move_to_next_cpu(const cpu_set_t *allowed)
{
	cpu_set_t one;
	int cpu = sched_getcpu();

	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, allowed));
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

/* Sleeps 70% and computes 30% of `seconds`. Prints the time that passed, which on a busy machine is longer. */
FRAME static void duty(double seconds, bool roams)
{
	enum { ROUNDS = 20 };
	double start = now();
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int i = 0; i < ROUNDS; i++) {
		nap(seconds * 0.7 / ROUNDS);
		compute(seconds * 0.3 / ROUNDS);
		if (roams)
			move_to_next_cpu(&allowed);
	}
	printf("%f\n", now() - start);
}

FRAME static void *queue_up(void *argument)
{
	struct locks *locks = argument;

	for (long i = 0; i < locks->rounds; i++) {
		pthread_mutex_lock(&locks->a); /* convoy */
		compute(0.002);
		pthread_mutex_unlock(&locks->a);
	}
	return NULL;
}

FRAME static void *a_then_b(void *argument)
{
	struct locks *locks = argument;

	pthread_mutex_lock(&locks->a);
	pthread_barrier_wait(&locks->both_hold_one);
	pthread_mutex_lock(&locks->b); /* wants b */
	return NULL;
}

FRAME static void *b_then_a(void *argument)
{
	struct locks *locks = argument;

	pthread_mutex_lock(&locks->b);
	pthread_barrier_wait(&locks->both_hold_one);
	pthread_mutex_lock(&locks->a); /* wants a */
	return NULL;
}

FRAME static void *keep_busy(void *argument)
{
	compute(60);
	return NULL;
}

/* Holds the lock for `rounds` milliseconds. */
FRAME static void *hold_lock(void *argument)
{
	struct locks *locks = argument;

	pthread_setname_np(pthread_self(), "holder");
	pthread_mutex_lock(&locks->a);
	pthread_barrier_wait(&locks->both_hold_one);
	nap((double)locks->rounds / 1000);
	pthread_mutex_unlock(&locks->a);
	return NULL;
}

FRAME static void *want_lock(void *argument)
{
	struct locks *locks = argument;

	pthread_setname_np(pthread_self(), "waiter");
	pthread_barrier_wait(&locks->both_hold_one);
	pthread_mutex_lock(&locks->a);
	return NULL;
}

static void run_threads(void *(*const *functions)(void *), int count, long rounds)
{
	struct locks locks = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, .rounds = rounds };
	pthread_t threads[4];

	pthread_barrier_init(&locks.both_hold_one, NULL, 2);
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, functions[i], &locks);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static int nap_in_child(void *seconds)
{
	nap(*(double *)seconds);
	return 0;
}

/* The parent of a vfork waits uninterruptibly. */
FRAME static void wait_for_vfork(double seconds)
{
	static char stack[1 << 16];

	waitpid(clone(nap_in_child, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, &seconds), NULL, 0);
	KEEP_FRAME();
}

/* Prints the microseconds that one round trip took. */
FRAME static void ping_pong(long rounds)
{
	int there[2];
	int back[2];
	char byte = 0;

	if (pipe(there) != 0 || pipe(back) != 0)
		exit(1);
	bool is_child = fork() == 0;
	double start = now();
	for (long i = 0; i < rounds; i++) {
		if (is_child ? read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1
			     : write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
			exit(1);
	}
	if (!is_child && wait(NULL) > 0)
		printf("%f\n", (now() - start) * 1e6 / (double)rounds);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	double amount = argc > 2 ? strtod(argv[2], NULL) : 1;

	if (strcmp(what, "duty") == 0 || strcmp(what, "roam") == 0)
		duty(amount, strcmp(what, "roam") == 0);
	else if (strcmp(what, "convoy") == 0)
		run_threads((void *(*const[])(void *)){ queue_up, queue_up, queue_up, queue_up }, 4, (long)amount);
	else if (strcmp(what, "handoff") == 0)
		run_threads((void *(*const[])(void *)){ hold_lock, want_lock }, 2, (long)(amount * 1000));
	else if (strcmp(what, "deadlock") == 0)
		run_threads((void *(*const[])(void *)){ a_then_b, b_then_a, keep_busy }, 3, 0);
	else if (strcmp(what, "vfork") == 0)
		wait_for_vfork(amount);
	else if (strcmp(what, "ping-pong") == 0)
		ping_pong((long)amount);
	else
		return 2;
	return 0;
}
