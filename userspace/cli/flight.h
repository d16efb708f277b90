/* The flight recorder: keeps the last seconds of a recording, and says when they should be written. */
#pragma once

#include "cli/options.h"
#include "serve/history.h"
#include "sources/bpf/recorder.h"

struct flight_arguments {
	uint64_t last; /* nanoseconds, or 0 for no flight recorder */
	double when_cpu; /* percent of one CPU, or below 0 */
};

extern const struct option_row flight_option_rows[];

/* A short stretch of the recording. */
struct flight_load {
	double length, cpu_time;
};

/* Times count from the start of the recording. A zeroed one may be passed to flight_deinit(). */
struct flight {
	const struct flight_arguments *arguments;
	bool is_flying;
	int signal_fd; /* readable after SIGUSR2 */
	struct history history;
	uint64_t now, start_time; /* the latter as the newest slice has it, so that it follows a clock that was set */
	struct VEC(struct flight_load) loads; /* those that the level is measured over */
	uint64_t quiet_from; /* when the level may be passed again */
	struct VEC(uint64_t) passings; /* that have not been written */
	bool was_asked;
};

/* Call it before any thread starts. It gives the recording a timeline. */
MUST_USE struct error *flight_init(struct flight *flight, const struct flight_arguments *arguments,
				   struct capture_options *options);
void flight_deinit(struct flight *flight);
/* How often a slice should be added. */
uint64_t flight_slice_time(const struct flight *flight);
/* True if SIGUSR2 has come since the last call. */
bool flight_take_signal(struct flight *flight);
/* Takes the profile of all that was sampled since the slice before. */
void flight_add(struct flight *flight, struct profile *slice);
bool flight_is_due(const struct flight *flight);
/* Fills an empty profile with the last seconds, and with notes on why they are written. */
void flight_read(struct flight *flight, struct profile **profile, bool is_end);
