/* What scripts/try profiles: a toy log service with three threads. Its time goes to its own code, the C library, zlib
 * and the kernel, and one of its functions hides a mistake for the flame graph to show. */
#include <err.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define STEP __attribute__((noinline)) static

enum { LINES = 2000, LINE_SIZE = 96, FILE_COPIES = 24 };

struct batch {
	char lines[LINES][LINE_SIZE];
	unsigned int seed;
	long result;
};

struct worker {
	const char *name;
	void (*work)(struct batch *batch);
	double cpu_seconds;
	pthread_t thread;
};

STEP void format_line(char *line, unsigned int random)
{
	static const char *const paths[] = { "/cart", "/search", "/login", "/images/logo.png" };
	time_t when = random;
	struct tm date;
	size_t used = strftime(line, LINE_SIZE, "%F %T", gmtime_r(&when, &date));

	snprintf(line + used, LINE_SIZE - used, " GET %s?id=%u %d %.3f", paths[random % 4], random % 9973,
		 random % 17 ? 200 : 503, random % 1000 / 7.0);
}

STEP void receive_batch(struct batch *batch)
{
	for (int i = 0; i < LINES; i++)
		format_line(batch->lines[i], rand_r(&batch->seed));
}

/* The mistake: it compiles the pattern again for each line. */
STEP int is_server_error(const char *line)
{
	regex_t pattern;

	if (regcomp(&pattern, " 5[0-9][0-9] ", REG_EXTENDED | REG_NOSUB) != 0)
		errx(1, "cannot compile the pattern");
	int found = regexec(&pattern, line, 0, NULL, 0) == 0;

	regfree(&pattern);
	return found;
}

STEP void raise_alerts(struct batch *batch)
{
	for (int i = 0; i < LINES; i++)
		batch->result += is_server_error(batch->lines[i]);
}

static int by_latency(const void *left, const void *right)
{
	double a = strtod(strrchr(left, ' '), NULL), b = strtod(strrchr(right, ' '), NULL);

	return (a > b) - (a < b);
}

STEP void find_slowest(struct batch *batch)
{
	qsort(batch->lines, LINES, LINE_SIZE, by_latency);
	batch->result += batch->lines[LINES - 1][0];
}

STEP void compress_batch(struct batch *batch)
{
	unsigned char packed[sizeof(batch->lines)];
	uLongf size = sizeof(packed);

	if (compress2(packed, &size, (const unsigned char *)batch->lines, sizeof(batch->lines), 4) != Z_OK)
		errx(1, "cannot compress");
	batch->result += (long)size;
}

STEP void write_replicas(struct batch *batch)
{
	int file = memfd_create("replicas", 0);

	for (int i = 0; i < FILE_COPIES; i++) {
		if (write(file, batch->lines, sizeof(batch->lines)) < 0)
			err(1, "cannot write");
	}
	batch->result += close(file);
}

STEP void archive_batch(struct batch *batch)
{
	compress_batch(batch);
	write_replicas(batch);
	batch->result++;
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *serve(void *argument)
{
	const struct worker *worker = argument;
	struct batch batch = { .seed = 1 };

	pthread_setname_np(pthread_self(), worker->name);
	while (cpu_seconds() < worker->cpu_seconds) {
		receive_batch(&batch);
		worker->work(&batch);
	}
	return NULL;
}

int main(void)
{
	struct worker workers[] = {
		{ "alerts", raise_alerts, 1.2 },
		{ "ranking", find_slowest, 0.6 },
		{ "archive", archive_batch, 1.2 },
	};
	const size_t count = sizeof(workers) / sizeof(workers[0]);

	for (size_t i = 0; i < count; i++) {
		if (pthread_create(&workers[i].thread, NULL, serve, &workers[i]) != 0)
			errx(1, "cannot start a thread");
	}
	for (size_t i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
	return 0;
}
