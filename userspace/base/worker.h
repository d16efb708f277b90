/* A thread that does slow jobs, in order, for a thread that must not wait. Jobs are pointers that the owner of the
 * worker allocates and frees. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct worker;

typedef void worker_function(void *context, void *job);

/* `done_fd` is an eventfd that is signalled after each job, or -1. */
MUST_USE struct error *worker_start(const char *name, worker_function *work, void *context, int done_fd,
				    struct worker **worker);
/* Waits for the job in hand, then passes every job that was not taken back, done or not, to `discard`. NULL-safe. */
void worker_stop(struct worker *worker, worker_function *discard);
void worker_add(struct worker *worker, void *job);
/* For a job: makes a call that may never return. If the owner gives up on it, this does not return either, and the job
 * is begun again on another thread. So `call` may write only to memory of its own, and a job publishes its result last.
 * False, at once, while an earlier call with the same `cause` is still stuck, or too many are. */
bool worker_risk(struct worker *worker, uint64_t cause, void (*call)(void *argument), void *argument);
/* For the owner, now and then: gives up on such a call if it has taken a quarter of a second. */
void worker_rescue(struct worker *worker);
/* The oldest finished job, or NULL. */
void *worker_take(struct worker *worker);
/* For the owner: keeps the thread off the CPU that the owner is on, if it has another, or lets it back. */
void worker_keep_apart(struct worker *worker, bool is_apart);
