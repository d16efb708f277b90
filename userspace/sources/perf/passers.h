/* Finds the processes that were born and ended within one batch of side-band records, with no sample, thread or child.
 * On a machine that starts many processes, these are most of the records, and nothing will ever ask about them.
 *
 * A PID's low bits pick its slot. Two that share one are both taken to matter. A zeroed struct is ready. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PASSER_SLOTS 1024

enum passer_event { PASSER_BORN = 1, PASSER_ENDED = 2, PASSER_MATTERS = 4 };

struct passers {
	struct passer {
		uint32_t pid;
		uint32_t events;
	} slots[PASSER_SLOTS];
};

static inline void passers_note(struct passers *passers, uint32_t pid, enum passer_event event)
{
	struct passer *slot = &passers->slots[pid % PASSER_SLOTS];

	/* A birth that is not the first thing known of a PID may be its second. */
	if (slot->events && (slot->pid != pid || event == PASSER_BORN))
		slot->events |= PASSER_MATTERS;
	slot->pid = pid;
	slot->events |= event;
}

static inline bool passers_include(const struct passers *passers, uint32_t pid)
{
	const struct passer *slot = &passers->slots[pid % PASSER_SLOTS];

	return slot->pid == pid && slot->events == (PASSER_BORN | PASSER_ENDED);
}
