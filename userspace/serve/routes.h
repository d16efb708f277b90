/* What the server answers to each request. */
#pragma once

#include "serve/clients.h"
#include "serve/metrics.h"
#include "serve/server.h"

struct routes {
	const struct server_options *options;
	char *token; /* or NULL */
	bool loopback;
	bool stopping;
	struct clients *clients;
	struct metrics *metrics;
	struct pusher *pusher; /* or NULL */
	struct job_queue *jobs;
};

/* libevent's callback, for a struct routes. */
void routes_handle(struct evhttp_request *request, void *context);
