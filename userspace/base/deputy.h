/* Makes system calls that may never return, in a short-lived process that shares our memory and descriptors. A thread
 * would not do: a call to a FUSE server that has hung outlasts SIGKILL, and its process cannot end before it does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The sanitizers know nothing of that process. */
#define DEPUTY_CODE __attribute__((no_sanitize("address", "thread")))

/* It is DEPUTY_CODE, and may use nothing but syscall() and its argument. Returns a result, or -1 with errno. */
typedef long deputy_job(void *argument);

struct deputy_task {
	uint64_t cause; /* what it may wait for, such as a file system */
	deputy_job *job;
	void *argument; /* the job works on a copy, which is copied back */
	size_t size;
	uint64_t kill_after; /* if not 0, it is killed after so many nanoseconds of waiting, which gives ECANCELED */
	bool must_begin; /* even if it is known not to end */
};

/* The job's result. After a second's wait it is -1 with ETIMEDOUT, and so is that of any job with the same cause, at
 * once, until the first has returned. Any thread may call it. */
long deputy_run(const struct deputy_task *task);
/* True if some job has not returned. Its process then keeps our descriptors open after we exit. */
bool deputy_is_stuck(void);
