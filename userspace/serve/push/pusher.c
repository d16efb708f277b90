#include "serve/push/pusher.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "profile/lighten.h"
#include "serve/job.h"
#include "serve/metrics.h"

#include <errno.h>
#include <sys/eventfd.h>

#define FIRST_BACK_OFF NS_PER_S
#define LONGEST_BACK_OFF (60 * NS_PER_S)
/* So that a request which the collector never takes does not hold up the others for ever. */
#define LONGEST_RETRYING (900 * NS_PER_S)
#define FAREWELL_TIME (5 * NS_PER_S)
#define COMPLAINT_INTERVAL (600 * NS_PER_S)
/* Slices are not all of one length. */
#define INTERVAL_SLACK (100 * NS_PER_MS)

enum drop_cause { DROP_QUEUE_FULL, DROP_TOO_OLD, DROP_REFUSED, DROP_AT_EXIT, DROP_CAUSES };

struct batch {
	struct byte_vec body;
	double samples;
	uint64_t made_at;
};

struct pusher {
	struct push_options options;
	size_t max_stacks;
	struct profile *gathered; /* pusher_add()'s */
	uint64_t gathered_since;

	/* The thread's. */
	pthread_t thread;
	bool is_running;
	struct endpoint *endpoint;
	int cancel_fd;
	char *complaint; /* the last one, while the trouble lasts */
	uint64_t complained_at;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct VEC(struct batch) queue; /* oldest first, without the one that is being sent */
	size_t queued_bytes; /* with it */
	bool is_ending;
	double sent, dropped[DROP_CAUSES], waiting; /* samples */
	double requests, failures, rejected_profiles;
};

struct error *pusher_create(const struct push_options *options, size_t max_stacks, struct pusher **result)
{
	AUTO(endpoint) endpoint = NULL;

	if (options->interval < NS_PER_S)
		return error_new("--otlp-interval must be a second or more");
	TRY(endpoint_create(&options->endpoint, &endpoint));
	int cancel_fd = eventfd(0, EFD_CLOEXEC);
	if (cancel_fd < 0)
		return error_errno(errno, "cannot make the queue for --otlp");
	*result = mem_alloc(sizeof(**result));
	**result = (struct pusher){ *options,
				    max_stacks,
				    .endpoint = TAKE(endpoint),
				    .cancel_fd = cancel_fd,
				    .lock = PTHREAD_MUTEX_INITIALIZER,
				    .changed = PTHREAD_COND_INITIALIZER };
	return NULL;
}

/* These two need the lock. */
static struct batch take_oldest(struct pusher *pusher)
{
	struct batch oldest = pusher->queue.items[0];

	memmove(pusher->queue.items, pusher->queue.items + 1, --pusher->queue.len * sizeof(oldest));
	return oldest;
}

static void settle(struct pusher *pusher, struct batch batch, double *account)
{
	*account += batch.samples;
	pusher->waiting -= batch.samples;
	pusher->queued_bytes -= batch.body.len;
	vec_free(&batch.body);
}

/* The newest is kept whatever its size. */
static void enqueue(struct pusher *pusher)
{
	AUTO(profile) profile = TAKE(pusher->gathered);
	struct batch batch = { .made_at = clock_now() };

	if (!profile || !profile->samples.len)
		return;
	if (pusher->max_stacks)
		profile_lighten(&profile, pusher->max_stacks);
	struct output *out = output_to_memory(&batch.body, OUTPUT_GZIP);
	pusher->options.write(profile, &(struct write_options){ 0 }, out);
	error_report(output_finish(out));
	batch.body.items = mem_resize(batch.body.items, batch.body.capacity = batch.body.len, 1);
	batch.samples = profile_total(profile, profile_find_metric(profile, METRIC_SAMPLES));

	pthread_mutex_lock(&pusher->lock);
	pusher->queued_bytes += batch.body.len;
	pusher->waiting += batch.samples;
	while (pusher->queue.len && pusher->queued_bytes > pusher->options.queue_bytes)
		settle(pusher, take_oldest(pusher), &pusher->dropped[DROP_QUEUE_FULL]);
	vec_push(&pusher->queue, batch);
	pthread_cond_signal(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
}

void pusher_add(struct pusher *pusher, const struct profile *slice, uint64_t end)
{
	if (!pusher->gathered) {
		pusher->gathered = profile_create();
		pusher->gathered_since = end - slice->info.duration;
	}
	job_merge(pusher->gathered, slice);
	if (end + INTERVAL_SLACK >= pusher->gathered_since + pusher->options.interval)
		enqueue(pusher);
}

/* Says each trouble once in a while, and when it is over, for which `text` is NULL. */
static void complain(struct pusher *pusher, const char *text)
{
	const char *label = endpoint_label(pusher->endpoint);

	if (text && pusher->complaint && strcmp(text, pusher->complaint) == 0 &&
	    clock_now() - pusher->complained_at < COMPLAINT_INTERVAL)
		return;
	if (text)
		notice("cannot push to %s: %s", label, text);
	else if (pusher->complaint)
		notice("pushing to %s works again", label);
	free(pusher->complaint);
	pusher->complaint = text ? mem_string(text) : NULL;
	pusher->complained_at = clock_now();
}

struct outcome {
	enum { TAKEN, REFUSED, WORTH_RETRYING } kind;
	uint64_t retry_after;
	double rejected_profiles;
};

/* The specification lists the statuses after which to try again, and forbids that after any other. */
static struct outcome send_once(struct pusher *pusher, const struct batch *batch)
{
	CLEANUP(endpoint_answer_deinit)
	struct endpoint_answer answer = endpoint_post(pusher->endpoint, &batch->body, pusher->cancel_fd);
	int status = answer.status;
	bool is_taken = status >= 200 && status < 300;
	bool may_pass = !status || status == 429 || (status >= 502 && status <= 504);
	int64_t rejected = 0;
	AUTO_FREE char *words = pusher->options.read_answer(&answer.body, is_taken, &rejected);
	AUTO_FREE char *text = NULL;

	if (!status)
		text = mem_printf("%s; it will be tried again", answer.failure);
	else if (!is_taken)
		text = mem_printf("status %d%s%.300s%s; %s", status, *words ? ": " : "", words,
				  status == 404 ? "; a Collector needs a pipeline for profiles" : "",
				  may_pass ? "it will be tried again" : "the profile is dropped");
	else if (rejected > 0 || *words)
		text = mem_printf("it took only part, or warns: %.300s", words);
	complain(pusher, text);
	return (struct outcome){ is_taken   ? TAKEN
				 : may_pass ? WORTH_RETRYING
					    : REFUSED,
				 answer.retry_after, rejected > 0 ? (double)rejected : 0 };
}

static struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){ (time_t)(time / NS_PER_S), (long)(time % NS_PER_S) };
}

/* With the lock. The jitter keeps a fleet from coming back all at once. */
static void back_off(struct pusher *pusher, uint64_t most, uint64_t least)
{
	uint64_t wait = most / 2 + hash_fold(clock_now(), hash_secret()) % (most / 2);
	struct timespec until = timespec_of(clock_now() + (wait > least ? wait : least));

	while (!pusher->is_ending &&
	       pthread_cond_clockwait(&pusher->changed, &pusher->lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT) {
	}
}

/* With the lock, which it lets go of while it sends. Returns the account for the batch's samples. */
static double *deliver(struct pusher *pusher, const struct batch *batch)
{
	for (uint64_t pause = FIRST_BACK_OFF;; pause = pause * 2 < LONGEST_BACK_OFF ? pause * 2 : LONGEST_BACK_OFF) {
		bool is_last_try = pusher->is_ending;

		if (clock_now() - batch->made_at > LONGEST_RETRYING)
			return &pusher->dropped[DROP_TOO_OLD];
		pthread_mutex_unlock(&pusher->lock);
		struct outcome outcome = send_once(pusher, batch);
		pthread_mutex_lock(&pusher->lock);
		pusher->requests++;
		pusher->failures += outcome.kind != TAKEN;
		pusher->rejected_profiles += outcome.rejected_profiles;
		if (outcome.kind != WORTH_RETRYING)
			return outcome.kind == TAKEN ? &pusher->sent : &pusher->dropped[DROP_REFUSED];
		if (is_last_try)
			return &pusher->dropped[DROP_AT_EXIT];
		back_off(pusher, pause,
			 outcome.retry_after < LONGEST_RETRYING ? outcome.retry_after : LONGEST_RETRYING);
	}
}

static void *run(void *context)
{
	struct pusher *pusher = context;

	pthread_mutex_lock(&pusher->lock);
	while (pusher->queue.len ? pusher->dropped[DROP_AT_EXIT] == 0 : !pusher->is_ending) {
		if (!pusher->queue.len) {
			pthread_cond_wait(&pusher->changed, &pusher->lock);
			continue;
		}
		struct batch batch = take_oldest(pusher);
		settle(pusher, batch, deliver(pusher, &batch));
	}
	pthread_mutex_unlock(&pusher->lock);
	return NULL;
}

struct error *pusher_start(struct pusher *pusher)
{
	int failure = pthread_create(&pusher->thread, NULL, run, pusher);

	pusher->is_running = !failure;
	return failure ? error_errno(failure, "cannot start the thread for --otlp") : NULL;
}

static bool ends_within(const struct pusher *pusher, uint64_t time)
{
	struct timespec until = timespec_of(clock_read(CLOCK_REALTIME) + time);

	return pthread_timedjoin_np(pusher->thread, NULL, &until) == 0;
}

/* False if the thread is stuck in looking up a name, which nothing interrupts. */
static bool stop(struct pusher *pusher)
{
	enqueue(pusher);
	pthread_mutex_lock(&pusher->lock);
	pusher->is_ending = true;
	pthread_cond_signal(&pusher->changed);
	pthread_mutex_unlock(&pusher->lock);
	bool has_ended = ends_within(pusher, FAREWELL_TIME) ||
			 (eventfd_write(pusher->cancel_fd, 1) == 0 && ends_within(pusher, NS_PER_S));

	pthread_mutex_lock(&pusher->lock);
	double lost = pusher->waiting;
	for (int cause = 0; cause < DROP_CAUSES; cause++)
		lost += pusher->dropped[cause];
	if (lost > 0)
		notice("%s of %s samples did not reach %s", text_count(lost).text, text_count(lost + pusher->sent).text,
		       endpoint_label(pusher->endpoint));
	pthread_mutex_unlock(&pusher->lock);
	return has_ended;
}

void pusher_destroy(struct pusher *pusher)
{
	if (!pusher || (pusher->is_running && !stop(pusher)))
		return;
	vec_each (batch, &pusher->queue)
		vec_free(&batch->body);
	vec_free(&pusher->queue);
	profile_destroy(pusher->gathered);
	endpoint_destroy(pusher->endpoint);
	close(pusher->cancel_fd);
	free(pusher->complaint);
	free(pusher);
}

void pusher_write_metrics(struct pusher *pusher, struct output *out)
{
	static const char *const causes[DROP_AT_EXIT] = { "queue full", "too old", "refused" };

	pthread_mutex_lock(&pusher->lock);
	metrics_write_one(out, "flametap_otlp_samples_sent_total", pusher->sent, "Samples that the collector took.");
	metrics_write_family(out, "flametap_otlp_samples_dropped_total", "Samples that it will never get, by cause.");
	for (size_t i = 0; i < ARRAY_LEN(causes); i++)
		output_printf(out, "flametap_otlp_samples_dropped_total{cause=\"%s\"} %.15g\n", causes[i],
			      pusher->dropped[i]);
	metrics_write_one(out, "flametap_otlp_samples_queued", pusher->waiting, "Samples that wait to be sent.");
	metrics_write_one(out, "flametap_otlp_queue_bytes", (double)pusher->queued_bytes, "Their size.");
	metrics_write_one(out, "flametap_otlp_requests_total", pusher->requests, "Requests that have ended.");
	metrics_write_one(out, "flametap_otlp_requests_failed_total", pusher->failures, "Those that failed.");
	metrics_write_one(out, "flametap_otlp_profiles_rejected_total", pusher->rejected_profiles,
			  "Profiles that the collector rejected within requests that it took.");
	pthread_mutex_unlock(&pusher->lock);
}
