#include "base/worker.h"

#include "base/memory.h"
#include "base/vec.h"

#include <pthread.h>
#include <sys/eventfd.h>

struct worker {
	pthread_t thread;
	worker_function *work;
	void *context;
	int done_fd;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct VEC(void *) jobs;
	size_t taken, done; /* positions in `jobs` */
	bool stopping;
};

static void *run(void *argument)
{
	struct worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (!worker->stopping) {
		if (worker->done == worker->jobs.len) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		void *job = worker->jobs.items[worker->done];
		pthread_mutex_unlock(&worker->lock);
		worker->work(worker->context, job);
		pthread_mutex_lock(&worker->lock);
		worker->done++;
		if (worker->done_fd >= 0)
			eventfd_write(worker->done_fd, 1);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

struct error *worker_start(const char *name, worker_function *work, void *context, int done_fd, struct worker **worker)
{
	AUTO_FREE struct worker *started = mem_alloc(sizeof(*started));

	*started = (struct worker){
		.work = work,
		.context = context,
		.done_fd = done_fd,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	int code = pthread_create(&started->thread, NULL, run, started);
	if (code)
		return error_errno(code, "cannot start a thread");
	pthread_setname_np(started->thread, name);
	*worker = TAKE(started);
	return NULL;
}

void worker_stop(struct worker *worker, worker_function *discard)
{
	if (!worker)
		return;
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
	for (size_t i = worker->taken; i < worker->jobs.len; i++)
		discard(worker->context, worker->jobs.items[i]);
	vec_free(&worker->jobs);
	free(worker);
}

void worker_add(struct worker *worker, void *job)
{
	pthread_mutex_lock(&worker->lock);
	vec_push(&worker->jobs, job);
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
}

void *worker_take(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	void *job = worker->taken < worker->done ? worker->jobs.items[worker->taken++] : NULL;
	if (worker->taken && worker->taken >= worker->jobs.len / 2) {
		worker->jobs.len -= worker->taken;
		memmove(worker->jobs.items, worker->jobs.items + worker->taken, worker->jobs.len * sizeof(void *));
		worker->done -= worker->taken;
		worker->taken = 0;
	}
	pthread_mutex_unlock(&worker->lock);
	return job;
}
