#include "sources/bpf/sleepers.h"

#include "base/clock.h"
#include "base/deputy.h"

#include <errno.h>
#include <sys/syscall.h>

/* A page may be on its way from swap. But once one thread has hung, its many siblings are likely to. */
#define FIRST_PATIENCE (500 * NS_PER_MS)
#define LATER_PATIENCE (5 * NS_PER_MS)

struct listing {
	int iterator;
	const struct ring *ring;
};

/* Each byte is one thread, so that a kill spoils only the one that it interrupts. Returns 0 at the end. */
static DEPUTY_CODE long read_while_there_is_room(void *argument)
{
	const struct listing *listing = argument;
	const struct ring *ring = listing->ring;
	long got;
	char tick;

	do
		got = syscall(SYS_read, listing->iterator, &tick, 1);
	while (got > 0 && *(const volatile uint64_t *)ring->producer - *(const volatile uint64_t *)ring->consumer <
				  ring->size / 4);
	return got;
}

struct error *sleepers_sample(const struct program *program, struct drain *drain)
{
	AUTO_CLOSE int iterator = program_find_sleepers(program);
	struct listing listing = { iterator, drain_ring(drain) };
	struct deputy_task task = { (uintptr_t)program, read_while_there_is_room, &listing, sizeof(listing),
				    FIRST_PATIENCE };
	long got = -1;

	while (iterator >= 0 && (got = deputy_run(&task)) != 0) {
		if (got < 0 && errno == ECANCELED)
			task.kill_after = LATER_PATIENCE;
		else if (got < 0 && errno != EAGAIN && errno != EINTR)
			break;
		drain_wait_for_room(drain);
	}
	return got < 0 ? error_errno(errno, "cannot list the threads that are waiting") : NULL;
}
