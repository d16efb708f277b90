/* The server's connections, and their limits. Each carries one request, and is closed after its answer.
 * Only the event loop's thread may call these. */
#pragma once

#include "serve/job.h"

#include <event2/http.h>

#define CLIENTS_MAX_CONNECTIONS 128
#define CLIENTS_MAX_PROFILES 32
#define CLIENTS_MAX_REQUEST_BYTES 8192
#define CLIENTS_REQUEST_SECONDS 10
#define CLIENTS_ANSWER_SECONDS 60

struct clients;

/* Watches each connection that `http` accepts. Destroy it after `http`. */
NEVER_NULL struct clients *clients_create(struct event_base *base, struct evhttp *http);
void clients_destroy(struct clients *clients);

/* How many are waiting for a profile or reading one. */
size_t clients_busy(const struct clients *clients);
/* Makes the request wait for a job. If its client leaves, the job is marked as abandoned. */
void clients_wait_for(struct clients *clients, struct evhttp_request *request, struct job *job);
/* Sends a job's answer, if its client is still there, and destroys the job. */
void clients_finish(struct job *job);
/* Sends `body` and leaves it empty. */
void clients_answer(struct evhttp_request *request, int status, const char *media_type, struct byte_vec *body);
