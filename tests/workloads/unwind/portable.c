/* portable SECONDS main|thread|signal: work in the C library, whichever that is, under a loop that never returns. */
#include "tests/workloads/burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double seconds;
static char way;

FRAME static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

FRAME static void use_library(int round)
{
	static char lines[200][64];

	for (int i = 0; i < 200; i++) {
		void *volatile block = malloc((size_t)i + 1);

		snprintf(lines[i], sizeof(lines[i]), "%d %f", i * 7919 % 211, i * 1.1);
		free(block);
	}
	qsort(lines, 200, sizeof(*lines), compare);
	KEEP_FRAME();
}

FRAME static void *serve(void *unused)
{
	while (thread_cpu_seconds() < seconds) {
		if (way == 's')
			raise(SIGUSR1);
		else
			use_library(0);
	}
	exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	seconds = strtod(argv[1], NULL);
	way = argv[2][0];
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = use_library }, NULL);
	if (way != 't')
		serve(NULL);
	pthread_create(&thread, NULL, serve, NULL);
	return pthread_join(thread, NULL);
}
