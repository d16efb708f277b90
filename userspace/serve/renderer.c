#include "serve/renderer.h"

#include "profile/lighten.h"

#include <malloc.h>

static void render(const struct renderer *renderer, struct job *job)
{
	struct output *out = output_to_memory(&job->answer, job->format.gzipped ? OUTPUT_GZIP : 0);

	if (job->kind == JOB_HISTORY)
		history_read(&renderer->history, job->span, job->profile);
	if (renderer->max_stacks)
		profile_lighten(&job->profile, renderer->max_stacks);
	job->format.write(job->profile, renderer->write, out);
	error_report(output_finish(out));
	profile_destroy(TAKE(job->profile));
	/* An answer takes far more memory than the server does at rest, and malloc would keep it. */
	malloc_trim(0);
}

void *renderer_run(void *context)
{
	struct renderer *renderer = context;

	for (bool ended = false; !ended;) {
		job_queue_wait(renderer->in, -1);

		struct job *jobs = job_queue_take(renderer->in);
		for (struct job *job = job_pop(&jobs); job; job = job_pop(&jobs)) {
			if (job->kind == JOB_SLICE) {
				if (renderer->pusher)
					pusher_add(renderer->pusher, job->profile, job->end);
				history_add(&renderer->history, TAKE(job->profile), job->end);
				job_destroy(job);
				continue;
			}
			if (job->kind == JOB_END)
				ended = true;
			else if (!job->abandoned)
				render(renderer, job);
			job_queue_push(renderer->out, job);
		}
	}
	return NULL;
}
