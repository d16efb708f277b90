/* Pushes profiles to an OpenTelemetry collector, from a thread of its own and through a queue that is bounded.
 * So no caller ever waits for the network. */
#pragma once

#include "profile/writer.h"
#include "serve/push/endpoint.h"

struct push_options {
	struct endpoint_options endpoint;
	uint64_t interval; /* nanoseconds */
	uint64_t queue_bytes;
	profile_writer *write;
	/* The collector's words, which the caller frees, and the number of profiles that it rejected. */
	char *(*read_answer)(const struct byte_vec *body, bool is_success, int64_t *rejected);
};

struct pusher;

/* `max_stacks` is 0 for no limit. */
MUST_USE struct error *pusher_create(const struct push_options *options, size_t max_stacks, struct pusher **pusher);
/* Signals must be blocked by now. */
MUST_USE struct error *pusher_start(struct pusher *pusher);
/* Tries once to send what is left, for a few seconds at most, and says what it drops. NULL-safe. */
void pusher_destroy(struct pusher *pusher);

/* For one thread. `slice` follows the one before, and ends at the time `end`. */
void pusher_add(struct pusher *pusher, const struct profile *slice, uint64_t end);
/* For any thread. */
void pusher_write_metrics(struct pusher *pusher, struct output *out);
