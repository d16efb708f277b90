/* A running sampler. It drains the kernel on threads of its own; the caller collects from it, on one thread. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"
#include "symbols/symbolizer.h"

enum capture_mode { MODE_CPU, MODE_OFF_CPU, MODE_WALL };
enum capture_unwind { UNWIND_AUTO, UNWIND_FP, UNWIND_COPY };

struct capture_options {
	/* The target: one of these four. */
	struct u32_vec pids;
	bool all;
	const char *cgroup;
	uint32_t command_pid; /* a child that has not yet called exec, from where it and its descendants are sampled */
	const char *command_path; /* the file that it will run */
	struct string_vec command_libraries; /* those that it will load at once, where probes need to know */

	struct u32_vec tids;
	bool children, idle;

	enum capture_mode mode;
	enum capture_unwind unwind;
	const char *event; /* NULL for cpu-clock */
	uint64_t frequency, period; /* 0 for the default */
	uint64_t duration; /* nanoseconds after which sampling stops by itself, or 0 */
	uint64_t min_wait; /* nanoseconds */
	struct string_vec count_calls;
	bool allocs;
	bool user_only, kernel_only, timeline, show_interpreter;
	struct symbol_options symbols;
};

struct capture_progress {
	uint64_t taken, lost; /* since the start */
};

struct capture;

/* Sampling has begun when this returns. `options` must outlive the capture. */
MUST_USE struct error *capture_start(const struct capture_options *options, struct capture **capture);
/* Ends the sampling. What has not been collected still can be. */
void capture_stop(struct capture *capture);
void capture_destroy(struct capture *capture);
DEFINE_AUTO(capture)

/* Adds to `profile` all that was sampled since the previous call, with no gap and nothing twice, and extends its info.
 * Call it every few seconds, so that files and memory are let go. It takes some milliseconds, and longer when it
 * meets a large binary for the first time.
 * With `more_to_come`, the same profile will be passed again, and samples whose names may yet appear (a JVM writes its
 * map at exit) are held back until then. Without it, samples taken = reported + lost holds in `profile`. */
void capture_collect(struct capture *capture, struct profile *profile, bool more_to_come);

/* Gives a profile the metrics that a recording with these options has. */
void capture_add_metrics(const struct capture_options *options, struct profile *profile);
/* When sampling began, on the monotonic clock. */
uint64_t capture_start_time(const struct capture *capture);
/* Bytes of BPF maps that are not part of this process's resident memory. */
uint64_t capture_kernel_memory(const struct capture *capture);

/* Becomes readable when every target has ended. Never does for a whole machine. */
int capture_ended_fd(const struct capture *capture);
struct capture_progress capture_progress(const struct capture *capture);
/* Prints what the user could do to get more names. */
void capture_print_advice(const struct capture *capture, const struct profile *profile);
