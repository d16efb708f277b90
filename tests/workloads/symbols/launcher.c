/* Runs builds of victim.c in ways that hide their files.
 *
 *     launcher memfd PROGRAM ARGUMENT...     from a copy in a memfd
 *     launcher plugins LIBRARY...            loads, runs and unloads each, and prints where its code was
 *     launcher headless LIBRARY GATE         the main thread exits; another loads it, and runs it once GATE exists
 *     launcher same-pid PROGRAM...           runs each under PID 500; only for a PID namespace of one's own */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS 0.08

static void from_memfd(char **arguments)
{
	int source = open(arguments[0], O_RDONLY | O_CLOEXEC);
	int copy = memfd_create("hidden", MFD_CLOEXEC);

	while (sendfile(copy, source, NULL, 1 << 20) > 0)
		continue;
	fexecve(copy, arguments, environ);
	err(1, "fexecve");
}

static FRAME void run_plugin(const char *path, const char *gate)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*enter)(double) = library ? (void (*)(double))dlsym(library, "enter") : NULL;
	Dl_info info;

	if (!enter || !dladdr((void *)enter, &info))
		errx(1, "%s", dlerror());
	printf("%p\n", info.dli_fbase);
	fflush(stdout);
	while (gate && access(gate, F_OK) != 0)
		usleep(5000);
	enter(SECONDS);
	dlclose(library);
}

static pthread_t main_thread;

static FRAME void *survivor(void *context)
{
	char **arguments = context;

	pthread_join(main_thread, NULL);
	run_plugin(arguments[0], arguments[1]);
	exit(0);
}

static void without_main_thread(char **arguments)
{
	pthread_t thread;

	main_thread = pthread_self();
	pthread_create(&thread, NULL, survivor, arguments);
	pthread_exit(NULL);
}

static void under_same_pid(const char *program)
{
	pid_t pid = 500;
	struct clone_args arguments = { .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1 };
	long child = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (child == 0)
		execl(program, program, "0.08", NULL);
	if (child <= 0)
		err(1, "%s", program);
	waitpid(pid, NULL, 0);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "too few arguments");
	if (strcmp(argv[1], "memfd") == 0)
		from_memfd(argv + 2);
	if (strcmp(argv[1], "headless") == 0)
		without_main_thread(argv + 2);
	for (int i = 2; i < argc; i++) {
		if (strcmp(argv[1], "plugins") == 0)
			run_plugin(argv[i], NULL);
		else
			under_same_pid(argv[i]);
	}
	return 0;
}
