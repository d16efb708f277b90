/* SIGINT, SIGTERM and SIGHUP, taken on a thread of their own, so that they are noticed whatever the others are doing.
 * The first asks for a stop. One that comes when the stop is already under way asks for haste, and if the main thread
 * then spends a second and a half waiting, the program ends without it. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

/* sudo and timeout(1) can deliver one signal twice: directly, and through the process group. */
#define ECHO_TIME (250 * NS_PER_MS)

/* What the main thread may be waiting for. */
enum phase {
	PHASE_WRITING, /* a reader, for as long as the user likes */
	PHASE_COLLECTING, /* our other threads: once the stop is due, ten seconds of that ask for haste too */
	PHASE_PARTING, /* the command, which it leaves by itself soon after a signal */
};

struct interrupts {
	int fd; /* readable once a stop was asked for */
	atomic_bool stopping; /* the caller sets it when it stops for another reason */
	atomic_bool hurry;
	atomic_int command; /* a process that gets the signals that were sent to flametap alone, or 0 */
	_Atomic enum phase phase;
	_Atomic uint64_t end; /* when the stop is due, or 0 */

	void (*save)(void *context);
	void *_Atomic context;
	sigset_t signals;
	pthread_t thread, main;
	bool is_started;
};

/* Call it before any other thread starts. It also turns SIGPIPE into an error. `interrupts` is zeroed. */
MUST_USE struct error *interrupts_start(struct interrupts *interrupts);
/* `save` is called before the program ends without its main thread, or for lack of memory. That thread is then held for
 * good in a system call or an allocation. If `save` runs out of memory, it is called again. */
void interrupts_insure(struct interrupts *interrupts, void (*save)(void *context), void *context);
void interrupts_deinit(struct interrupts *interrupts);
