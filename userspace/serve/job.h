/* The work that passes between the server's three threads, always in one direction:
 *
 *	event loop -> sampler -> renderer -> event loop
 *
 * A job belongs to the thread that took it from a queue last, so nothing else needs a lock. No thread ever waits for
 * the next one: neither naming a large binary nor a slow client holds up the others. */
#pragma once

#include "base/error.h"
#include "profile/writer.h"

#include <pthread.h>
#include <stdatomic.h>

enum job_kind {
	JOB_WINDOW, /* a request for the next `span` */
	JOB_HISTORY, /* a request for the last `span` */
	JOB_SLICE, /* from the sampler: what one collection found, for the history */
	JOB_END, /* the last job that each thread sees */
};

struct job_format {
	profile_writer *write;
	const char *media_type;
	bool gzipped;
};

struct job {
	enum job_kind kind;
	uint64_t span; /* nanoseconds */
	uint64_t end; /* by clock_now() */
	struct job_format format;
	struct profile *profile;
	struct byte_vec answer;
	struct job *next;
	/* The event loop may use these two at any time. */
	struct client *client; /* NULL once it has gone */
	atomic_bool abandoned;
};

NEVER_NULL struct job *job_create(enum job_kind kind);
void job_destroy(struct job *job);
/* Adds a slice to a profile that the same sampler filled. */
void job_merge(struct profile *into, const struct profile *slice);

struct job_queue {
	pthread_mutex_t lock;
	struct job *first, *last;
	int fd; /* readable after a push, until the next job_queue_take() */
};

MUST_USE struct error *job_queue_init(struct job_queue *queue);
/* Destroys the jobs that are left. A zeroed queue may be passed. */
void job_queue_deinit(struct job_queue *queue);
void job_queue_push(struct job_queue *queue, struct job *job);
/* Waits for a push, but no longer than `milliseconds`, unless that is -1. */
void job_queue_wait(const struct job_queue *queue, int milliseconds);
/* All the jobs, as a list in the order of their arrival. It does not wait. */
struct job *job_queue_take(struct job_queue *queue);

/* Takes the first job off a list. */
static inline struct job *job_pop(struct job **list)
{
	struct job *job = *list;

	if (job)
		*list = TAKE(job->next);
	return job;
}
