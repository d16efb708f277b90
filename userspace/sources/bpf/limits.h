/* The sizes of maps, rings and queues, from the machine's CPU count and what is being recorded.
 *
 * To test what happens when one is full, FLAMETAP_TEST_LIMITS overrides any of them by name:
 * FLAMETAP_TEST_LIMITS=ring=16384,counts=4 */
#pragma once

#include "capture/options.h"

struct limits {
	uint64_t ring; /* bytes; a power of two */
	uint64_t sideband; /* bytes for each CPU; a power of two */
	uint64_t counts; /* entries in each of the two maps */
	uint64_t known; /* IDs; a power of two */
	uint64_t generations; /* processes that are sampled and alive */
	uint64_t spaces; /* pages of mappings */
	uint64_t waits; /* threads */
	uint64_t held; /* blocks under --leaks, and as many mappings */
	uint64_t tables; /* bytes of unwind tables */
	uint64_t walkers; /* a bit for each runtime whose walker is loaded at once, whatever the targets */
	uint64_t runtimes; /* a bit for each whose walker may be loaded */
	uint64_t basic; /* 1 for the basic sampler, whatever the kernel */
	uint64_t burst; /* bytes of stacks that a CPU may copy at once */
	uint64_t pending; /* bytes of copied stacks that wait for a table */
};

MUST_USE struct error *limits_choose(const struct capture_options *options, unsigned cpus, struct limits *limits);
/* Raises the limit on open descriptors as far as it goes. */
void limits_raise_descriptors(void);
