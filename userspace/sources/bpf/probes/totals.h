/* What each probe counted apart from stacks: all of its calls, and the values of an argument. */
#pragma once

#include "capture/ledger.h"
#include "sources/bpf/probes/sites.h"

/* Its position in the list is the probe's number in BPF. */
struct probe_counter {
	struct file *file;
	struct probe_site site;
};
struct probe_counter_vec VEC(struct probe_counter);

/* Adds the window's distributions, and under a loss marker the calls that have no stack, so that totals stay exact. */
void probe_totals_enter(const struct probe_counter_vec *counters, const struct window *window,
			struct symbolizer *symbolizer, const struct ledger *ledger);
/* The kernel returns from a probe with interrupts off, so a sample that falls due there lands on the function's first
 * or second instruction. This finds those places, unless they hold more time than the probes can explain. */
void probe_totals_find_skid(const struct probe_counter_vec *counters, struct window *window);
