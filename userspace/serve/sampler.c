#include "serve/sampler.h"

#include "base/clock.h"

#define SLICE_TIME NS_PER_S
/* However fast requests come, collections stay this far apart. */
#define REST_TIME (20 * NS_PER_MS)
/* By then a command is past its start, and shows which names are missing. */
#define ADVICE_TIME (5 * NS_PER_S)

struct job_vec VEC(struct job *);

static int milliseconds_to_wait(const struct job_vec *windows, uint64_t last_cut)
{
	uint64_t due = last_cut + SLICE_TIME;
	uint64_t now = clock_now();

	vec_each (window, windows)
		due = (*window)->end < due ? (*window)->end : due;
	return due > now ? (int)((due - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

static void rest(uint64_t last_cut)
{
	uint64_t since = clock_now() - last_cut;

	if (since < REST_TIME)
		nanosleep(&(struct timespec){ .tv_nsec = (long)(REST_TIME - since) }, NULL);
}

/* Gives the slice to each window, and passes on those that it completes. */
static void fill_windows(const struct sampler *sampler, struct job_vec *windows, const struct job *slice, bool last)
{
	size_t open = 0;

	vec_each (slot, windows) {
		struct job *window = *slot;

		if (!window->abandoned)
			job_merge(window->profile, slice->profile);
		if (last || window->abandoned || window->end <= slice->end)
			job_queue_push(sampler->out, window);
		else
			windows->items[open++] = window;
	}
	windows->len = open;
}

static void advise_once(struct sampler *sampler, const struct job *slice)
{
	if (sampler->has_advised || slice->end < recorder_start_time(sampler->recorder) + ADVICE_TIME)
		return;
	recorder_print_advice(sampler->recorder, slice->profile);
	sampler->has_advised = true;
}

/* Returns the time of the cut. */
static uint64_t cut_slice(struct sampler *sampler, struct job_vec *windows, bool last)
{
	struct job *slice = job_create(JOB_SLICE);

	if (last)
		recorder_stop(sampler->recorder);
	uint64_t now = slice->end = clock_now();
	slice->profile = profile_create();
	recorder_collect(sampler->recorder, slice->profile, false);
	metrics_add(sampler->metrics, slice->profile, recorder_kernel_memory(sampler->recorder));
	advise_once(sampler, slice);
	fill_windows(sampler, windows, slice, last);
	job_queue_push(sampler->out, slice);
	return now;
}

static bool holds_end(const struct job *jobs)
{
	while (jobs && jobs->kind != JOB_END)
		jobs = jobs->next;
	return jobs != NULL;
}

void *sampler_run(void *context)
{
	struct sampler *sampler = context;
	AUTO_VEC struct job_vec windows = { 0 };
	uint64_t last_cut = clock_now();

	for (bool last = false; !last;) {
		job_queue_wait(sampler->in, milliseconds_to_wait(&windows, last_cut));
		rest(last_cut);

		struct job *arrived = job_queue_take(sampler->in);
		last = holds_end(arrived);
		last_cut = cut_slice(sampler, &windows, last);
		for (struct job *job = job_pop(&arrived); job; job = job_pop(&arrived)) {
			job->profile = profile_create();
			job->end = last_cut + (job->kind == JOB_WINDOW ? job->span : 0);
			if (job->kind == JOB_WINDOW && !last)
				vec_push(&windows, job);
			else
				job_queue_push(sampler->out, job);
		}
	}
	return NULL;
}
