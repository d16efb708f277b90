/* Preloaded into a program with one thread, it runs the program once for each allocation that it makes, and in that
 * run fails that allocation. Each run is a fork, so that the loader's work is done once.
 *
 * A run's output goes to N.out and N.err, and "N STATUS" to standard output. Run 0 fails nothing. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static long *made; /* allocations so far in this run, shared with the parent */
static long doomed;

static int fails(void)
{
	if (!made || ++*made != doomed)
		return 0;
	errno = ENOMEM;
	return 1;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : __libc_realloc(ptr, size);
}

static void redirect(int descriptor, const char *extension)
{
	char path[32];

	snprintf(path, sizeof(path), "%ld.%s", doomed, extension);
	if (dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), descriptor) < 0)
		abort();
}

__attribute__((constructor)) static void run_each(void)
{
	long *counter = mmap(NULL, sizeof(*counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	for (long total = 0; doomed <= total; doomed++) {
		int status = 0;

		*counter = 0;
		if (fork() == 0) {
			redirect(STDOUT_FILENO, "out");
			redirect(STDERR_FILENO, "err");
			made = counter;
			return;
		}
		wait(&status);
		total = doomed ? total : *counter;
		dprintf(STDOUT_FILENO, "%ld %d\n", doomed,
			WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	}
	_exit(0);
}
