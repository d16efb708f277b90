/* Reads perf's side-band records from all CPUs, and applies them in the order of their times. */
#pragma once

#include "capture/window.h"
#include "process/processes.h"
#include "sources/perf/cpus.h"
#include "sources/perf/passers.h"

struct queued_record {
	uint64_t time;
	size_t at; /* in `bytes`, where each CPU's records are in their own order */
};

/* Hears of a process that has new code: a fork, or a mapping. `may_be_unnoticed` if BPF may not have seen that its
 * mappings changed. */
typedef void code_listener(void *context, struct image *image, bool may_be_unnoticed);

struct sideband {
	struct processes *processes;
	code_listener *on_code;
	void *context;

	/* Before each sideband_apply(), the owner may mark the PIDs of all unread samples up to a time, and give that.
	 */
	struct passers passers;
	uint64_t samples_known_until;

	struct VEC(struct queued_record) queue;
	struct byte_vec bytes, spare_bytes;
};

/* Applies every record up to `time`, which has passed. Later ones wait, since another CPU may yet add an earlier one.
 * What is not about processes goes into `window`. */
void sideband_apply(struct sideband *sideband, const struct cpus *cpus, uint64_t time, struct window *window);
void sideband_deinit(struct sideband *sideband);
