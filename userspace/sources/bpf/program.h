/* The BPF object, loaded with the programs that a recording needs and attached to its tracepoints.
 * Nothing is pinned, so all of it goes when the process does. */
#pragma once

#include "bpf/abi/choice.h"
#include "bpf/abi/shared.h"
#include "sources/bpf/limits.h"

/* What the options came to. */
struct program_aim {
	uint64_t cgroup_id;
	uint64_t period; /* of the event, or 0 if it varies */
	const struct choice *choice; /* or NULL */
};

struct program {
	struct flametap_bpf *skeleton;
	unsigned cpus; /* possible ones */
	char *why_basic; /* NULL if this is the full sampler */
	bool sees_mappings; /* so that equal tokens prove equal code */
	bool has_waits, has_tracepoint;
	uint32_t walkers, allowed_walkers; /* a bit for each runtime */

	/* Memory shared with BPF. */
	struct control *control;
	struct cpu_totals *totals; /* for each CPU */
	_Atomic uint64_t *target_pids;
	struct probe_totals *probes; /* two sides for each probe; NULL without probes */
	size_t probe_count;
	bool probes_in_batches;
	size_t held_limit; /* 0 without --leaks */

	/* Descriptors that the skeleton owns. */
	int types; /* the excerpt of the kernel's BTF, or -1 */
	int on_event, on_probe, on_allocator;
	int ring, counts[2], target_threads, generations, spaces, chunks, runtimes, lessons, held_blocks;
};

/* After an error too, the caller calls program_deinit(). */
MUST_USE struct error *program_init(struct program *program, const struct capture_options *options,
				    const struct limits *limits, unsigned cpus, const struct program_aim *aim);
/* Loads those that are missing, which takes about as long as the first load. */
void program_add_walkers(struct program *program, uint32_t walkers);
void program_deinit(struct program *program);

/* Puts an ID among those that BPF takes for known, or takes it out. */
void program_set_known(const struct program *program, uint64_t id, bool is_known);
/* Bytes in the maps that are not mapped into this process. */
uint64_t program_memory(const struct program *program);
/* Hits of the tracepoint, by any task, for which the kernel did not run the program. Linux 6.7 began to count them. */
uint64_t program_skipped_events(const struct program *program);
/* An iterator to read from: each byte stands for a waiting thread whose stacks have been sent. -1 on failure. */
int program_find_sleepers(const struct program *program);
/* Counts all open waits up to `time`, as ended if `ends_waits`. */
void program_sweep_waits(const struct program *program, uint64_t time, bool ends_waits);
