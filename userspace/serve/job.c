#include "serve/job.h"

#include "profile/merge.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

struct job *job_create(enum job_kind kind)
{
	struct job *job = mem_alloc(sizeof(*job));

	job->kind = kind;
	return job;
}

void job_destroy(struct job *job)
{
	if (!job)
		return;
	profile_destroy(job->profile);
	vec_free(&job->answer);
	free(job);
}

void job_merge(struct profile *into, const struct profile *slice)
{
	/* Only units that differ make it fail, and one sampler's never do. */
	error_report(error_wrap(profile_merge(into, slice), "cannot add up two intervals"));
}

struct error *job_queue_init(struct job_queue *queue)
{
	*queue = (struct job_queue){ PTHREAD_MUTEX_INITIALIZER, .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	return queue->fd < 0 ? error_errno(errno, "cannot make the server's queues") : NULL;
}

void job_queue_deinit(struct job_queue *queue)
{
	while (queue->first)
		job_destroy(job_pop(&queue->first));
	if (queue->fd > 0)
		close(queue->fd);
}

void job_queue_push(struct job_queue *queue, struct job *job)
{
	pthread_mutex_lock(&queue->lock);
	*(queue->first ? &queue->last->next : &queue->first) = job;
	queue->last = job;
	pthread_mutex_unlock(&queue->lock);
	eventfd_write(queue->fd, 1);
}

void job_queue_wait(const struct job_queue *queue, int milliseconds)
{
	poll(&(struct pollfd){ queue->fd, POLLIN }, 1, milliseconds);
}

struct job *job_queue_take(struct job_queue *queue)
{
	eventfd_t pushes;

	eventfd_read(queue->fd, &pushes);
	pthread_mutex_lock(&queue->lock);
	struct job *jobs = TAKE(queue->first);
	pthread_mutex_unlock(&queue->lock);
	return jobs;
}
