#include "serve/job.h"

#include "base/text.h"
#include "profile/merge.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#define LEAST_NOTE_LEAD 16
#define ONE_SLICE " These figures are for one second or less of the profile."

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

/* True for two notes that say the same with other figures. */
static bool is_repeat(const char *a, const char *b)
{
	size_t lead = strcspn(a, "0123456789");

	return lead >= LEAST_NOTE_LEAD && lead == strcspn(b, "0123456789") && memcmp(a, b, lead) == 0;
}

/* Each slice brings its own note of what the probes cost or --min-wait dropped. Hundreds would bury the graph. */
static void drop_repeated_notes(struct profile *profile)
{
	struct u32_vec *notes = &profile->info.notes;
	size_t kept = 0;

	vec_each (note, notes) {
		size_t first = 0;

		while (first < kept &&
		       !is_repeat(profile_string(profile, notes->items[first]), profile_string(profile, *note)))
			first++;
		if (first == kept)
			notes->items[kept++] = *note;
		else if (!text_ends_with(profile_string(profile, notes->items[first]), ONE_SLICE)) {
			AUTO_FREE char *marked =
				mem_printf("%s" ONE_SLICE, profile_string(profile, notes->items[first]));

			notes->items[first] = profile_add_string(profile, marked);
		}
	}
	notes->len = kept;
}

void job_merge(struct profile *into, const struct profile *slice)
{
	/* Only units that differ make it fail, and one sampler's never do. */
	error_report(error_wrap(profile_merge(into, slice), "cannot add up two intervals"));
	drop_repeated_notes(into);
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
