#include "base/deputy.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define LOOK_INTERVAL (20 * NS_PER_MS)
/* Each one that is stuck halves the patience, so that many of them cannot hold us up for long. */
enum { PATIENCE_LOOKS = 50, MOST_HALVINGS = 4, LOOKS_UNTIL_KILL = 10, STACK_SIZE = 64 << 10 };

struct deputy {
	_Alignas(16) char stack[STACK_SIZE];
	pid_t pid;
	atomic_int is_alive; /* the kernel clears it */
	uint64_t cause;
	deputy_job *job;
	long result;
	int code;
	_Alignas(16) char argument[];
};

static struct {
	pthread_mutex_t lock;
	struct VEC(struct deputy *) all;
	uint64_t swept_at;
} stuck;

/* The same as clone(), which the sanitizers take for a fork. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __clone(int (*start)(void *), void *stack, int flags, void *argument, ...);

/* It has the errno of the thread that waits for it. */
static DEPUTY_CODE int serve(void *argument)
{
	struct deputy *deputy = argument;

	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	deputy->result = deputy->job(deputy->argument);
	deputy->code = errno;
	return 0;
}

static void dismiss(struct deputy *deputy)
{
	while (waitpid(deputy->pid, NULL, __WALL) < 0 && errno == EINTR)
		;
	free(deputy);
}

/* One that was given up stops as its call returns. */
static bool has_returned(const struct deputy *deputy)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)deputy->pid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 ||
	       info.si_pid;
}

/* The looks to spend on a job with this cause, or 0 if one is stuck. */
static unsigned patience_for(uint64_t cause)
{
	bool is_stuck = false;

	pthread_mutex_lock(&stuck.lock);
	bool sweeps = stuck.all.len && clock_now() - stuck.swept_at > NS_PER_S;
	stuck.swept_at = sweeps ? clock_now() : stuck.swept_at;
	for (size_t i = stuck.all.len; i-- > 0;) {
		struct deputy *deputy = stuck.all.items[i];

		if ((sweeps || deputy->cause == cause) && has_returned(deputy)) {
			kill(deputy->pid, SIGKILL);
			dismiss(deputy);
			stuck.all.items[i] = stuck.all.items[--stuck.all.len];
		} else {
			is_stuck |= deputy->cause == cause;
		}
	}
	unsigned looks = is_stuck ? 0 : PATIENCE_LOOKS >> MIN(stuck.all.len, MOST_HALVINGS);
	pthread_mutex_unlock(&stuck.lock);
	return looks;
}

static bool is_asleep(pid_t pid)
{
	char text[128];

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);
	if (fd >= 0)
		close(fd);
	text[MAX(got, 0)] = '\0';
	const char *state = strrchr(text, ')');
	return !state || (!strstr(state, ") R") && !strstr(state, ") T"));
}

/* Time in which it only lacks a CPU does not count. */
static bool await(struct deputy *deputy, unsigned looks, uint64_t interval)
{
	while (deputy->is_alive && looks) {
		if (syscall(SYS_futex, &deputy->is_alive, FUTEX_WAIT, 1, &(struct timespec){ 0, (long)interval }) !=
			    0 &&
		    errno == ETIMEDOUT)
			looks -= is_asleep(deputy->pid);
	}
	return !deputy->is_alive;
}

/* No handler of ours may run in it. */
static bool start(struct deputy *deputy)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	deputy->pid =
		__clone(serve, deputy->stack + STACK_SIZE, CLONE_VM | CLONE_FILES | CLONE_FS | CLONE_CHILD_CLEARTID,
			deputy, NULL, NULL, &deputy->is_alive);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return deputy->pid > 0;
}

long deputy_run(const struct deputy_task *task)
{
	unsigned looks = patience_for(task->cause);

	if (!looks && !task->must_begin) {
		errno = ETIMEDOUT;
		return -1;
	}
	struct deputy *deputy = mem_resize(NULL, sizeof(*deputy) + task->size, 1);
	deputy->is_alive = 1;
	deputy->cause = task->cause;
	deputy->job = task->job;
	deputy->result = -1;
	deputy->code = ECANCELED;
	memcpy(deputy->argument, task->argument, task->size);
	if (!start(deputy)) {
		free(deputy);
		return task->job(task->argument);
	}
	if (task->kill_after && !await(deputy, LOOKS_UNTIL_KILL, task->kill_after / LOOKS_UNTIL_KILL))
		kill(deputy->pid, SIGKILL);
	if (!await(deputy, MAX(looks, 1), LOOK_INTERVAL)) {
		kill(deputy->pid, SIGSTOP);
		pthread_mutex_lock(&stuck.lock);
		vec_push(&stuck.all, deputy);
		pthread_mutex_unlock(&stuck.lock);
		errno = ETIMEDOUT;
		return -1;
	}
	long result = deputy->result;
	int code = deputy->code;
	memcpy(task->argument, deputy->argument, task->size);
	dismiss(deputy);
	errno = code;
	return result;
}

bool deputy_is_stuck(void)
{
	pthread_mutex_lock(&stuck.lock);
	bool is_stuck = stuck.all.len;
	pthread_mutex_unlock(&stuck.lock);
	return is_stuck;
}
