#include "cli/interrupts.h"

#include "base/clock.h"
#include "base/memory.h"
#include "process/procfs.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define HURRIED_LOOK_INTERVAL (100 * NS_PER_MS)
/* Looks are counted, not time, in which the whole program may have been stopped. */
enum { LOOKS_UNTIL_HURRY = 10, LOOKS_UNTIL_END = 15, SECONDS_TO_SAVE = 20 };

struct vigil {
	enum phase phase;
	uint64_t cpu_time;
	unsigned still_looks, waiting_looks;
};

static _Noreturn void stay(int signal)
{
	for (;;)
		pause();
}

static _Noreturn void save_and_exit(struct interrupts *interrupts)
{
	if (interrupts->context)
		interrupts->save(interrupts->context);
	wary_finish();
	_exit(EXIT_TROUBLE);
}

/* The signal keeps the main thread from going on, should its call return after all. */
static _Noreturn void end_without_main(struct interrupts *interrupts)
{
	signal(SIGRTMIN, stay);
	pthread_kill(interrupts->main, SIGRTMIN);
	signal(SIGALRM, SIG_DFL);
	alarm(SECONDS_TO_SAVE);
	save_and_exit(interrupts);
}

static void look_at_main(struct interrupts *interrupts, struct vigil *vigil)
{
	struct task_status status;
	clockid_t clock;

	if (vigil->phase != interrupts->phase)
		*vigil = (struct vigil){ interrupts->phase };
	if (interrupts->hurry) {
		vigil->waiting_looks += !procfs_status((uint32_t)getpid(), &status) || status.state != 'R';
		if (vigil->phase != PHASE_PARTING && vigil->waiting_looks >= LOOKS_UNTIL_END)
			end_without_main(interrupts);
	} else if (vigil->phase == PHASE_COLLECTING &&
		   (interrupts->stopping || (interrupts->end && clock_now() > interrupts->end))) {
		uint64_t before = vigil->cpu_time;

		pthread_getcpuclockid(interrupts->main, &clock);
		vigil->cpu_time = clock_read(clock);
		vigil->still_looks = vigil->cpu_time == before ? vigil->still_looks + 1 : 0;
		if (vigil->still_looks >= LOOKS_UNTIL_HURRY)
			interrupts->hurry = true;
	}
}

static void *run(void *argument)
{
	struct interrupts *interrupts = argument;
	struct vigil vigil = { 0 };
	uint64_t last = 0;
	siginfo_t info;

	for (;;) {
		struct timespec interval = { !interrupts->hurry, interrupts->hurry ? HURRIED_LOOK_INTERVAL : 0 };

		if (sigtimedwait(&interrupts->signals, &info, &interval) < 0) {
			look_at_main(interrupts, &vigil);
			continue;
		}
		if (info.si_code == SI_QUEUE && info.si_pid == getpid())
			return NULL;
		if (last && clock_now() - last < ECHO_TIME)
			continue;
		last = clock_now();
		/* The terminal has sent its signal to the command too. */
		pid_t command = interrupts->command;
		if (command && info.si_code != SI_KERNEL)
			kill(command, info.si_signo);
		if (atomic_exchange(&interrupts->stopping, true))
			interrupts->hurry = true;
		eventfd_write(interrupts->fd, 1);
	}
}

/* Another thread cannot touch what the main one works on. It stays, and that one ends without it or is given up. */
static void on_exhaustion(void *context)
{
	struct interrupts *interrupts = context;

	if (pthread_equal(pthread_self(), interrupts->main) || pthread_equal(pthread_self(), interrupts->thread))
		save_and_exit(interrupts);
	interrupts->stopping = interrupts->hurry = true;
	eventfd_write(interrupts->fd, 1);
	stay(0);
}

void interrupts_insure(struct interrupts *interrupts, void (*save)(void *context), void *context)
{
	interrupts->save = save;
	interrupts->context = context;
	mem_insure(on_exhaustion, interrupts);
}

struct error *interrupts_start(struct interrupts *interrupts)
{
	struct sigaction hangup;

	sigemptyset(&interrupts->signals);
	sigaddset(&interrupts->signals, SIGINT);
	sigaddset(&interrupts->signals, SIGTERM);
	/* Under nohup, a recording is meant to outlive its terminal. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&interrupts->signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &interrupts->signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	interrupts->main = pthread_self();
	interrupts->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int code = interrupts->fd < 0 ? errno : pthread_create(&interrupts->thread, NULL, run, interrupts);
	interrupts->is_started = code == 0;
	return code ? error_errno(code, "cannot wait for signals") : NULL;
}

void interrupts_deinit(struct interrupts *interrupts)
{
	if (!interrupts->is_started)
		return;
	/* A signal that is already pending would swallow ours. */
	do
		pthread_sigqueue(interrupts->thread, SIGTERM, (union sigval){ 0 });
	while (pthread_tryjoin_np(interrupts->thread, NULL) != 0 && usleep(100) == 0);
	close(interrupts->fd);
	interrupts->is_started = false;
}
