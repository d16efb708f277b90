/* The thread that keeps the history, and turns profiles into the bytes of answers and of pushes. */
#pragma once

#include "serve/history.h"
#include "serve/job.h"
#include "serve/push/pusher.h"

struct renderer {
	struct history history;
	size_t max_stacks; /* 0 for no limit */
	const struct write_options *write;
	struct job_queue *in, *out;
	struct pusher *pusher; /* or NULL */
};

/* A thread's body, for a struct renderer. It passes on JOB_END and returns. */
void *renderer_run(void *context);
