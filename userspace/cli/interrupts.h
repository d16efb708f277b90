/* SIGINT, SIGTERM and SIGHUP, taken on a thread of their own, so that they are noticed whatever the others are doing.
 * The first asks for a stop. One that comes when the stop is already under way asks for haste. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

struct interrupts {
	int fd; /* readable once a stop was asked for */
	atomic_bool stopping; /* the caller sets it when it stops for another reason */
	atomic_bool hurry;
	atomic_int command; /* a process that gets the signals that were sent to flametap alone, or 0 */

	sigset_t signals;
	pthread_t thread;
	bool is_started;
};

/* Call it before any other thread starts. It also turns SIGPIPE into an error. `interrupts` is zeroed. */
MUST_USE struct error *interrupts_start(struct interrupts *interrupts);
void interrupts_deinit(struct interrupts *interrupts);
