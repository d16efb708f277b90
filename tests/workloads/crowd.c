/* Many tasks, for the limits of maps and caches. It fails if any of them does.
 *   crowd processes N   forks N children, one after another, each of which ends at once
 *   crowd threads N     has N threads alive at once, each of which spends 0.2 ms in crowd_work
 *   crowd binaries N    runs N distinct copies of itself, from the working folder, for 1 ms in crowd_work each */
#include "tests/workloads/burn.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

FRAME static void crowd_work(double seconds)
{
	burn(seconds);
}

/* Runs `program`, or nothing, in a child. */
static void run_child(const char *program)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		_exit(program ? execl(program, program, NULL) : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
		errx(1, "a child failed");
}

static void *thread_main(void *all_alive)
{
	crowd_work(0.0002);
	pthread_barrier_wait(all_alive);
	return NULL;
}

static void run_threads(unsigned int count)
{
	static pthread_barrier_t all_alive;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_barrier_init(&all_alive, NULL, count + 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 65536);
	for (unsigned int i = 0; i < count; i++) {
		if (pthread_create(&thread, &attributes, thread_main, &all_alive) != 0)
			errx(1, "cannot start thread %u", i);
	}
	pthread_barrier_wait(&all_alive);
}

static void run_copy(unsigned int number)
{
	char path[32];

	snprintf(path, sizeof(path), "./copy%u", number);
	int from = open("/proc/self/exe", O_RDONLY), to = open(path, O_WRONLY | O_CREAT, 0755);

	if (sendfile(to, from, NULL, 1 << 24) <= 0)
		err(1, "cannot write %s", path);
	close(from);
	close(to);
	run_child(path);
}

int main(int argc, char **argv)
{
	unsigned int count = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;

	if (argc == 1) {
		crowd_work(0.001);
	} else if (strcmp(argv[1], "threads") == 0) {
		run_threads(count);
	} else {
		for (unsigned int i = 0; i < count; i++) {
			if (strcmp(argv[1], "binaries") == 0)
				run_copy(i);
			else
				run_child(NULL);
		}
	}
	return 0;
}
