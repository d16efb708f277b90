/* An HTTP server for profiles from one running recorder. job.h says how its threads share the work. */
#pragma once

#include "serve/job.h"
#include "serve/push/pusher.h"
#include "sources/bpf/recorder.h"

struct server_options {
	const char *listen;
	const char *token_file; /* or NULL */
	uint64_t history; /* nanoseconds */
	uint64_t max_stacks; /* 0 for no limit */
	struct write_options write;
	struct push_options push; /* if it has a URL */
	/* A query spells formats and times as the command line does. */
	struct error *(*find_format)(const char *name, struct job_format *format);
	struct error *(*parse_duration)(const char *text, uint64_t *nanoseconds);
};

struct server;

/* Takes the address, so that a fault shows before anything is sampled. `options` must outlive the server. */
MUST_USE struct error *server_create(const struct server_options *options, struct server **server);
void server_destroy(struct server *server);
DEFINE_AUTO(server)

/* Serves until `stop_fd` is readable or the recorder's targets have ended. Windows that are open then are answered
 * with what they have. SIGPIPE must be ignored. */
MUST_USE struct error *server_run(struct server *server, struct recorder *recorder, int stop_fd);
