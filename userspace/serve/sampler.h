/* The thread that collects from the capture. It cuts a slice each second and at both ends of each window, so every
 * window is made of whole slices, and windows that overlap each get all of their samples. */
#pragma once

#include "capture/capture.h"
#include "serve/job.h"
#include "serve/metrics.h"

struct sampler {
	struct capture *capture;
	struct metrics *metrics;
	struct job_queue *in, *out;
	bool has_advised;
};

/* A thread's body, for a struct sampler. At JOB_END it stops the capture and passes on its windows as they are. */
void *sampler_run(void *context);
