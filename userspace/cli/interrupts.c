#include "cli/interrupts.h"

#include "base/clock.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* sudo and timeout(1) can deliver one signal twice: directly, and through the process group. */
#define ECHO_TIME (250 * NS_PER_MS)

static void *run(void *argument)
{
	struct interrupts *interrupts = argument;
	uint64_t last = 0;
	siginfo_t info;

	for (;;) {
		if (sigwaitinfo(&interrupts->signals, &info) < 0)
			continue;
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
