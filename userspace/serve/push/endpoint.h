/* A collector's URL, and one request to it at a time. Any one thread may use it, and SIGPIPE must be ignored. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/vec.h"

#include <time.h>

struct endpoint_options {
	const char *url;
	const char *headers_file, *authorities_file; /* or NULL */
};

struct endpoint_answer {
	int status; /* 0 if there was none */
	char *failure; /* why there was none, or NULL */
	uint64_t retry_after; /* nanoseconds, or 0 */
	struct byte_vec body;
};

struct endpoint;

/* It reads the files, and connects to nothing. */
MUST_USE struct error *endpoint_create(const struct endpoint_options *options, struct endpoint **endpoint);
void endpoint_destroy(struct endpoint *endpoint);
DEFINE_AUTO(endpoint)

/* For messages. It lacks the query, which may hold a secret. */
const char *endpoint_label(const struct endpoint *endpoint);
/* Sends gzipped protobuf. Apart from looking up the host's name, it takes at most 30 seconds for each address, and ends
 * at once when `cancel_fd` is readable. */
struct endpoint_answer endpoint_post(struct endpoint *endpoint, const struct byte_vec *body, int cancel_fd);
void endpoint_answer_deinit(struct endpoint_answer *answer);

/* The wait that a Retry-After header asks for, in seconds or as a date; or 0. `header` may be NULL. */
uint64_t endpoint_parse_retry_after(const char *header, time_t now);
