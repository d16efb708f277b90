/* The perf events of each online CPU: one that runs the sampler, and one whose ring has the side-band records. */
#pragma once

#include "sources/perf/event_kinds.h"
#include "sources/perf/pace.h"

struct cpu_events {
	int sampler, sideband; /* -1 while the CPU is offline */
	struct perf_event_mmap_page *ring;
	uint64_t time_enabled;
	struct pace pace;
};

struct cpus {
	struct VEC(struct cpu_events) each; /* by CPU number */
	struct perf_event_attr sampler;
	const char *event_name;
	int program; /* -1 for no sampler */
	size_t ring_size;
	bool wake_for_each_record;
	int epoll; /* gets each side-band descriptor */
	uint64_t next_change; /* of the clock's period */
};

/* The caller has set all but `each` and `next_change`. After an error too, it calls cpus_close(). */
MUST_USE struct error *cpus_open(struct cpus *cpus, unsigned count);
/* The kernel drops a CPU's events when it goes offline, so this opens them anew on each CPU that has come online.
 * True if there was one. Read the rings first. */
bool cpus_revive(struct cpus *cpus);
/* Varies the clock's period, if that is due: see pace.h. Returns when to call it again. */
uint64_t cpus_keep_pace(struct cpus *cpus);
void cpus_stop_sampling(struct cpus *cpus);
void cpus_close(struct cpus *cpus);
