#include "serve/metrics.h"

#include "base/clock.h"
#include "base/text.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>

struct metrics {
	pthread_mutex_t lock;
	uint64_t started; /* since 1970 */
	uint64_t updated, kernel_bytes;
	double taken, user_stacks, incomplete;
	struct interner causes;
	struct tally_vec lost; /* their causes are in `causes` */
};

struct metrics *metrics_create(void)
{
	struct metrics *metrics = mem_alloc(sizeof(*metrics));

	*metrics = (struct metrics){ PTHREAD_MUTEX_INITIALIZER, clock_read(CLOCK_REALTIME), clock_now() };
	return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
	if (!metrics)
		return;
	interner_deinit(&metrics->causes);
	vec_free(&metrics->lost);
	free(metrics);
}

void metrics_add(struct metrics *metrics, const struct profile *slice, uint64_t kernel_bytes)
{
	pthread_mutex_lock(&metrics->lock);
	metrics->updated = clock_now();
	metrics->kernel_bytes = kernel_bytes;
	metrics->taken += slice->info.taken;
	metrics->user_stacks += slice->info.user_stacks;
	metrics->incomplete += profile_tally_total(&slice->info.incomplete);
	vec_each (tally, &slice->info.lost) {
		string_id cause = interner_add_string(&metrics->causes, profile_string(slice, tally->cause));

		profile_add_tally(&metrics->lost, cause, 0, tally->count);
	}
	pthread_mutex_unlock(&metrics->lock);
}

uint64_t metrics_silence(struct metrics *metrics)
{
	pthread_mutex_lock(&metrics->lock);
	uint64_t silence = clock_now() - metrics->updated;
	pthread_mutex_unlock(&metrics->lock);
	return silence;
}

void metrics_write_family(struct output *out, const char *name, const char *help)
{
	output_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
		      text_ends_with(name, "_total") ? "counter" : "gauge");
}

void metrics_write_one(struct output *out, const char *name, double value, const char *help)
{
	metrics_write_family(out, name, help);
	output_printf(out, "%s %.15g\n", name, value);
}

static void write_samples(const struct metrics *metrics, struct output *out)
{
	double whole = metrics->user_stacks - metrics->incomplete;

	metrics_write_one(out, "flametap_samples_total", metrics->taken,
			  "Samples taken: those reported and those lost.");
	metrics_write_one(out, "flametap_samples_reported_total", metrics->taken - profile_tally_total(&metrics->lost),
			  "Samples that have their stacks.");
	metrics_write_family(out, "flametap_samples_lost_total",
			     "Samples lost, by cause. A cause appears with its first loss.");
	/* Causes are our own words, which need no escapes. */
	vec_each (tally, &metrics->lost)
		output_printf(out, "flametap_samples_lost_total{cause=\"%s\"} %.15g\n",
			      interner_string(&metrics->causes, tally->cause), tally->count);
	metrics_write_one(out, "flametap_user_stacks_total", metrics->user_stacks, "Samples that have a user stack.");
	metrics_write_one(out, "flametap_whole_stacks_total", whole,
			  "User stacks that reach their thread's entry point.");
	metrics_write_one(out, "flametap_whole_stacks_ratio",
			  metrics->user_stacks > 0 ? whole / metrics->user_stacks : 1,
			  "The share of user stacks that are whole, since the start.");
}

static double resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	char line[128] = "";

	if (!file)
		return 0;
	const char *second = fgets(line, sizeof(line), file) ? strchr(line, ' ') : NULL;
	fclose(file);
	return second ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static double open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	double count = -3; /* ".", ".." and the folder's own */

	if (!folder)
		return 0;
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

void metrics_write(struct metrics *metrics, size_t requests, struct output *out)
{
	pthread_mutex_lock(&metrics->lock);
	write_samples(metrics, out);
	metrics_write_one(out, "flametap_kernel_memory_bytes", (double)metrics->kernel_bytes,
			  "BPF maps that are not part of the resident memory.");
	pthread_mutex_unlock(&metrics->lock);
	metrics_write_one(out, "flametap_profile_requests", (double)requests,
			  "Requests for profiles that are under way.");
	metrics_write_one(out, "process_cpu_seconds_total", (double)clock_read(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_S,
			  "CPU time of this process. Time in BPF is charged to the tasks that were sampled.");
	metrics_write_one(out, "process_resident_memory_bytes", resident_bytes(), "Resident memory of this process.");
	metrics_write_one(out, "process_open_fds", open_descriptors(), "Open file descriptors.");
	metrics_write_one(out, "process_start_time_seconds", (double)metrics->started / NS_PER_S,
			  "When it started, since 1970.");
}
