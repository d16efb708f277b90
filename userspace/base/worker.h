/* A thread that does slow jobs, in order, for a thread that must not wait. Jobs are pointers that the owner of the
 * worker allocates and frees. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct worker;

typedef void worker_function(void *context, void *job);

/* `done_fd` is an eventfd that is signalled after each job, or -1. */
MUST_USE struct error *worker_start(const char *name, worker_function *work, void *context, int done_fd,
				    struct worker **worker);
/* Waits for the job in hand, then passes every job that was not taken back, done or not, to `discard`. NULL-safe. */
void worker_stop(struct worker *worker, worker_function *discard);
void worker_add(struct worker *worker, void *job);
/* The oldest finished job, or NULL. */
void *worker_take(struct worker *worker);
