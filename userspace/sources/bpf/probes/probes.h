/* The uprobes of --count-calls, --allocs and --leaks. None is a return probe: that rewrites the stack, which can
 * crash Go programs and C++ exceptions.
 *
 * A target's own executable is probed as a file, so that forks are covered from their first instruction, and BPF
 * ignores other processes. A library is probed for one process at a time, never for the whole machine. A process that
 * appears later is therefore missed for a moment, and counts are then marked as lower bounds. */
#pragma once

#include "capture/ledger.h"
#include "sources/bpf/program.h"

struct probes;

/* Checks the patterns. After an error too, the caller calls probes_destroy(). */
MUST_USE struct error *probes_create(const struct capture_options *options, const struct program *program,
				     struct probes **probes);
void probes_destroy(struct probes *probes);

/* Before probes_start(): probes a file that the process has mapped, or is about to. */
MUST_USE struct error *probes_attach(struct probes *probes, uint32_t pid, struct file *file, bool is_executable);
/* Fails if a pattern has matched nothing and cannot later. */
MUST_USE struct error *probes_start(struct probes *probes);
/* For the draining thread: a target has new code. `image` is NULL if it has gone. Another thread does the attaching. */
void probes_offer(struct probes *probes, uint32_t pid, const struct image *image);
/* Takes the probes out, on the other thread. NULL-safe. */
void probes_stop(struct probes *probes);

/* Adds the window's argument distributions, and the calls whose stacks were lost, and fills its `probe_skid`. */
void probes_enter_totals(struct probes *probes, struct window *window, struct symbolizer *symbolizer,
			 const struct ledger *ledger);
/* Says what the probes cost, and what they may have missed. */
void probes_add_notes(struct probes *probes, uint64_t hits, struct profile *profile);
