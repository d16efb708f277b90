#include "base/worker.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/vec.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#define PATIENCE (250 * NS_PER_MS)
#define MOST_STUCK 16
#define GIVEN_UP UINT64_MAX

/* A thread's own, since it may outlive the worker. */
struct hand {
	atomic_uint references;
	_Atomic uint64_t risking_since; /* 0 outside worker_risk() */
	uint64_t cause;
	uint64_t barred_until;
};

struct worker {
	pthread_t thread;
	const char *name;
	struct hand *hand;
	struct VEC(struct hand *) stuck; /* belongs to the working thread */
	uint64_t given_up;
	worker_function *work;
	void *context;
	int done_fd;
	int shunned_cpu; /* or -1; belongs to the owner */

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

static void release_hand(struct hand *hand)
{
	if (--hand->references == 0)
		free(hand);
}

static int start_thread(struct worker *worker)
{
	worker->hand = mem_alloc(sizeof(*worker->hand));
	int code = pthread_create(&worker->thread, NULL, run, worker);

	if (code)
		free(TAKE(worker->hand));
	else
		pthread_setname_np(worker->thread, worker->name);
	return code;
}

static bool is_stuck_on(struct worker *worker, uint64_t cause)
{
	for (size_t i = worker->stuck.len; i-- > 0;) {
		struct hand *hand = worker->stuck.items[i];

		if (hand->references == 1 && clock_now() >= hand->barred_until) {
			free(hand);
			worker->stuck.items[i] = worker->stuck.items[--worker->stuck.len];
		} else if (hand->cause == cause) {
			return true;
		}
	}
	return worker->stuck.len >= MOST_STUCK;
}

bool worker_risk(struct worker *worker, uint64_t cause, void (*call)(void *argument), void *argument)
{
	struct hand *hand = worker->hand;

	if (is_stuck_on(worker, cause))
		return false;
	hand->cause = cause;
	hand->references = 2;
	hand->risking_since = clock_now();
	call(argument);
	if (atomic_exchange(&hand->risking_since, 0) != GIVEN_UP)
		return true;
	release_hand(hand);
	pthread_exit(NULL);
}

static bool give_up(struct worker *worker, uint64_t patience)
{
	uint64_t since = worker->hand->risking_since;

	if (!since || clock_now() - since < patience ||
	    !atomic_compare_exchange_strong(&worker->hand->risking_since, &since, GIVEN_UP))
		return false;
	pthread_detach(worker->thread);
	/* What the job had allocated is lost, so a target must not be able to repeat this at will. */
	worker->hand->barred_until = ++worker->given_up > MOST_STUCK ? clock_now() + worker->given_up * NS_PER_S : 0;
	vec_push(&worker->stuck, TAKE(worker->hand));
	return true;
}

void worker_rescue(struct worker *worker)
{
	if (give_up(worker, PATIENCE) && start_thread(worker) != 0)
		mem_exhausted();
}

struct error *worker_start(const char *name, worker_function *work, void *context, int done_fd, struct worker **worker)
{
	AUTO_FREE struct worker *started = mem_alloc(sizeof(*started));

	*started = (struct worker){
		.name = name,
		.work = work,
		.context = context,
		.done_fd = done_fd,
		.shunned_cpu = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	int code = start_thread(started);
	if (code)
		return error_errno(code, "cannot start a thread");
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
	for (struct timespec soon; !give_up(worker, PATIENCE / 10);) {
		uint64_t until = clock_read(CLOCK_REALTIME) + PATIENCE / 10;

		soon = (struct timespec){ (time_t)(until / NS_PER_S), (long)(until % NS_PER_S) };
		if (pthread_timedjoin_np(worker->thread, NULL, &soon) == 0)
			break;
	}
	free(worker->hand);
	vec_each (hand, &worker->stuck)
		release_hand(*hand);
	vec_free(&worker->stuck);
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

void worker_keep_apart(struct worker *worker, bool is_apart)
{
	int cpu = is_apart ? sched_getcpu() : -1;
	cpu_set_t allowed;

	if (cpu == worker->shunned_cpu || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return;
	worker->shunned_cpu = cpu;
	if (cpu >= 0 && CPU_COUNT(&allowed) > 1)
		CPU_CLR(cpu, &allowed);
	pthread_setaffinity_np(worker->thread, sizeof(allowed), &allowed);
}
