/* named_threads NAME...: runs a thread of each name, one after another, for 50 ms each. The process takes the first. */
#include "tests/workloads/burn.h"

#include <pthread.h>
#include <sys/prctl.h>

FRAME static void *named_work(void *name)
{
	prctl(PR_SET_NAME, name);
	burn(0.05);
	return NULL;
}

int main(int argc, char **argv)
{
	prctl(PR_SET_NAME, argv[argc > 1]);
	for (int i = 1; i < argc; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, named_work, argv[i]) != 0)
			return 1;
		pthread_join(thread, NULL);
	}
	return 0;
}
