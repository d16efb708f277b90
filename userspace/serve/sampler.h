/* The thread that collects from the recorder. It cuts a slice each second and at both ends of each window, so every
 * window is made of whole slices, and windows that overlap each get all of their samples. */
#pragma once

#include "serve/job.h"
#include "serve/metrics.h"
#include "sources/bpf/recorder.h"

struct sampler {
	struct recorder *recorder;
	struct metrics *metrics;
	struct job_queue *in, *out;
	bool has_advised;
};

/* A thread's body, for a struct sampler. At JOB_END it stops the recorder and passes on its windows as they are. */
void *sampler_run(void *context);
