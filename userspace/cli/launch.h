/* The command that flametap starts. Its process waits before exec until the sampler is ready, and exits instead if
 * flametap dies first. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

/* As in a shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct launch_options {
	const char *const *argv;
	const char *user; /* or NULL */
	bool stdout_to_stderr;
};

struct launch {
	pid_t pid; /* 0 when there is no process, or it has been reaped */
	int channel; /* a socket: we say "go", it reports a failure */
	char *path;
	int status; /* once reaped: its exit status, or 128 plus its signal */
};

/* Call it before starting threads or changing signals and limits, so that the command inherits none of that.
 * After an error, launch->status is the one to exit with, or 0. */
MUST_USE struct error *launch_prepare(struct launch *launch, const struct launch_options *options);
/* Appends the libraries that the command's loader would load. The caller frees each. */
void launch_list_libraries(const struct launch *launch, const struct launch_options *options, struct string_vec *paths);
/* Lets it call exec, and returns when it has. */
MUST_USE struct error *launch_release(struct launch *launch);
/* Sets `status` and returns true if it has ended. */
bool launch_reap(struct launch *launch, bool wait);
/* A command that was released and still runs is left to run. */
void launch_deinit(struct launch *launch);
