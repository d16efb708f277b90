/* Its main thread sleeps below a page of stack that a userfaultfd never supplies, as in a lazy restore. A second thread
 * sleeps on a whole stack. It prints a line when that is so. */
#include "tests/workloads/burn.h"

#include <err.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static FRAME void *rest(void *argument)
{
	pause();
	return argument;
}

int main(void)
{
	char room[3 * PAGE];
	pthread_t thread;
	int faults = (int)syscall(SYS_userfaultfd, 0);

	char *page = room + PAGE - (unsigned long)room % PAGE;
	pthread_create(&thread, NULL, rest, NULL);
	struct uffdio_register range = { { (unsigned long)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) != 0 ||
	    ioctl(faults, UFFDIO_REGISTER, &range) != 0 || madvise(page, PAGE, MADV_DONTNEED) != 0)
		err(1, "userfaultfd");
	puts("ready");
	fflush(stdout);
	return rest(NULL) != NULL;
}
