/* Prints the ID of its thread "early", and waits for SIGUSR1. Then "early" spends 0.3 s in early_work, a new thread
 * "late" 0.2 s in late_work, and a forked child 0.1 s in child_work. */
#include "tests/workloads/burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void *early_work(void *go)
{
	prctl(PR_SET_NAME, "early");
	printf("%d\n", gettid());
	fflush(stdout);
	pthread_barrier_wait(go);
	burn(0.3);
	return NULL;
}

FRAME static void *late_work(void *unused)
{
	prctl(PR_SET_NAME, "late");
	burn(0.2);
	return NULL;
}

FRAME static void child_work(void)
{
	burn(0.1);
}

/* With any argument, it does not wait. */
int main(int argc, char **argv)
{
	pthread_barrier_t go;
	pthread_t early, late;
	sigset_t signals;
	int status = 0;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	pthread_barrier_init(&go, NULL, 2);
	pthread_create(&early, NULL, early_work, &go);
	if (argc == 1)
		sigwaitinfo(&signals, NULL);
	if (fork() == 0) {
		child_work();
		_exit(0);
	}
	pthread_barrier_wait(&go);
	pthread_create(&late, NULL, late_work, NULL);
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	return wait(&status) < 0 || status != 0;
}
