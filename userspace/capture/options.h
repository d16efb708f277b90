/* What a recording is asked to take. */
#pragma once

#include "symbols/symbolizer.h"

#define EVENT_CPU_CLOCK "cpu-clock"

/* A NULL name stands for cpu-clock. */
static inline bool event_is_clock(const char *name)
{
	return !name || strcmp(name, EVENT_CPU_CLOCK) == 0;
}

/* CATEGORY:NAME. */
static inline bool event_is_tracepoint(const char *name)
{
	return name && strchr(name, ':');
}

enum capture_mode { MODE_CPU, MODE_OFF_CPU, MODE_WALL };
enum capture_unwind { UNWIND_AUTO, UNWIND_FP, UNWIND_COPY };

struct capture_options {
	/* The target: one of these. */
	struct u32_vec pids;
	struct string_vec names, units, containers;
	bool all;
	const char *cgroup;
	uint32_t command_pid; /* a child that has not yet called exec, from where it and its descendants are sampled */
	const char *command_path; /* the file that it will run */
	struct string_vec command_libraries; /* those that it will load at once, if they are wanted before it starts */

	struct u32_vec tids;
	bool children, idle;

	enum capture_mode mode;
	enum capture_unwind unwind;
	const char *event; /* NULL for cpu-clock */
	uint64_t frequency, period; /* 0 for the default */
	uint64_t duration; /* nanoseconds after which sampling stops by itself, or 0 */
	uint64_t min_wait; /* nanoseconds */
	struct string_vec count_calls;
	bool allocs, leaks, wakers;
	bool user_only, kernel_only, timeline, show_interpreter, titles;
	struct symbol_options symbols;
};

/* True if the targets are whichever processes fit a name, now or later. */
static inline bool options_choose(const struct capture_options *options)
{
	return options->names.len || options->units.len || options->containers.len;
}

static inline bool options_have_probes(const struct capture_options *options)
{
	return options->count_calls.len || options->allocs;
}
