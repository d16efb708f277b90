/* A running sampler. It drains the kernel on threads of its own; the caller collects from it, on one thread. */
#pragma once

#include "base/error.h"
#include "capture/options.h"

struct recorder_progress {
	uint64_t taken, lost; /* since the start */
};

struct recorder;

/* Sampling has begun when this returns. `options` must outlive the recorder. */
MUST_USE struct error *recorder_start(const struct capture_options *options, struct recorder **recorder);
/* Ends the sampling. What has not been collected still can be. */
void recorder_stop(struct recorder *recorder);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder)

/* Adds to `profile` all that was sampled since the previous call, with no gap and nothing twice, and extends its info.
 * Call it every few seconds, so that files and memory are let go. It takes some milliseconds, and longer when it
 * meets a large binary for the first time.
 * With `more_to_come`, the same profile will be passed again, and samples whose names may yet appear (a JVM writes its
 * map at exit) are held back until then. Without it, samples taken = reported + lost holds in `profile`. */
void recorder_collect(struct recorder *recorder, struct profile *profile, bool more_to_come);

/* Appends the processes that fit --name, --unit or --container now, if one of those was given. */
MUST_USE struct error *recorder_list_chosen(const struct capture_options *options, struct u32_vec *pids);
/* Gives a profile the metrics that a recording with these options has. */
void recorder_add_metrics(const struct capture_options *options, struct profile *profile);
/* When sampling began, on the monotonic clock. */
uint64_t recorder_start_time(const struct recorder *recorder);
/* Bytes of BPF maps that are not part of this process's resident memory. */
uint64_t recorder_kernel_memory(const struct recorder *recorder);
/* Why this kernel got the sampler that copies every stack, or NULL if it got the full one. */
const char *recorder_why_basic(const struct recorder *recorder);

/* Becomes readable when every target has ended. Never does for a whole machine. */
int recorder_ended_fd(const struct recorder *recorder);
struct recorder_progress recorder_progress(const struct recorder *recorder);
/* Prints what the user could do to get more names. */
void recorder_print_advice(const struct recorder *recorder, const struct profile *profile);
