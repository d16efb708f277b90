/* Preloaded, it fails two allocations in a row on the thread that $FAMINE_THREAD names, once a file "famine" exists. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_calloc(size_t count, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void *calloc(size_t nmemb, size_t size)
{
	static int failures;
	const char *thread = getenv("FAMINE_THREAD");
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	if (!thread || strcmp(name, thread) != 0 || access("famine", F_OK) != 0 || ++failures > 2)
		return __libc_calloc(nmemb, size);
	errno = ENOMEM;
	return NULL;
}
