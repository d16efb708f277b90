/* Adds windows to a profile: threads, named stacks, markers for what is missing, and the accounts of samples. */
#pragma once

#include "capture/cgroups.h"
#include "capture/ledger.h"
#include "capture/namer.h"

struct collector {
	const struct capture_options *options;
	struct symbolizer *symbolizer;
	struct runtime_states runtimes;
	uint64_t windows;
	struct cgroup_names cgroups;
	struct thread_names thread_names;
	struct window *held; /* counts whose names may yet appear, or NULL */
	size_t held_after_retry; /* bytes */
};

void collector_init(struct collector *collector, const struct capture_options *options);
void collector_deinit(struct collector *collector);
/* Prints what the user could do to get more names. */
void collector_print_advice(const struct collector *collector, const struct profile *profile);
/* With `more_to_come`, counts that lack a name are held back. Without it, those held back earlier are added too. */
void collector_add(struct collector *collector, const struct window *window, const struct ledger *ledger,
		   bool more_to_come);
