#include "capture/errands.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/worker.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/uio.h>

/* After this an errand's reads fail. A target chooses how many there are, and how slow, and all others wait. */
#define LONGEST_ERRAND (2 * NS_PER_S)

struct errands {
	struct worker *worker;
	uint64_t added, finished;
	_Atomic uint64_t deadline;
};

struct visit {
	struct errands *errands;
	const struct errand *errand;
	uint64_t deadline;
};

struct transfer {
	pid_t pid, tid;
	struct iovec local, remote;
	ssize_t got;
};

/* The thread may have ended, and so may the leader of a process that goes on. */
static void transfer(void *argument)
{
	struct transfer *read = argument;

	read->got = process_vm_readv(read->tid, &read->local, 1, &read->remote, 1, 0);
	if (read->got < 0 && errno == ESRCH)
		read->got = process_vm_readv(read->pid, &read->local, 1, &read->remote, 1, 0);
}

static bool read_target(void *context, uint64_t address, void *to, size_t size)
{
	const struct visit *visit = context;
	const struct errand *errand = visit->errand;
	AUTO_FREE void *bytes = mem_resize(NULL, size + 1, 1);
	struct transfer read = { (pid_t)errand->pid, (pid_t)errand->tid, { bytes, size }, { (void *)address, size } };

	if (clock_now() > MIN(visit->deadline, visit->errands->deadline) ||
	    !worker_risk(visit->errands->worker, errand->pid, transfer, &read) || read.got != (ssize_t)size)
		return false;
	memcpy(to, bytes, size);
	return true;
}

static void run(void *context, void *job)
{
	struct errand *errand = job;
	struct visit visit = { context, errand, clock_now() + LONGEST_ERRAND };

	setpriority(PRIO_PROCESS, (id_t)gettid(), HURRIED_NICENESS);
	errand->run(errand, &(struct memory){ read_target, &visit });
}

static void finish(void *context, void *job)
{
	((struct errands *)context)->finished++;
	((struct errand *)job)->finish(job);
}

struct error *errands_create(int done_fd, struct errands **errands)
{
	*errands = mem_alloc(sizeof(**errands));
	(*errands)->deadline = UINT64_MAX;
	return worker_start("flametap-reads", run, *errands, done_fd, &(*errands)->worker);
}

void errands_destroy(struct errands *errands)
{
	if (errands)
		worker_stop(errands->worker, finish);
	free(errands);
}

void errands_add(struct errands *errands, struct errand *errand)
{
	errands->added++;
	worker_add(errands->worker, errand);
}

void errands_set_deadline(struct errands *errands, uint64_t time)
{
	errands->deadline = time;
}

bool errands_update(struct errands *errands)
{
	uint64_t before = errands->finished;

	worker_rescue(errands->worker);
	for (void *job; (job = worker_take(errands->worker));)
		finish(errands, job);
	return errands->finished != before;
}

uint64_t errands_added(const struct errands *errands)
{
	return errands->added;
}

uint64_t errands_finished(const struct errands *errands)
{
	return errands->finished;
}
