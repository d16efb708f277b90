/* Enters sums into a profile: which metrics a recording has, and what each kind of count adds to them. */
#pragma once

#include "capture/options.h"
#include "capture/window.h"

struct ledger {
	struct profile *profile;
	uint64_t start; /* the profile's start_time, on the monotonic clock */
	/* Metrics, or -1. */
	int samples, weight, waits, wait_squared, wait_max, calls, bytes, allocations, bytes_squared, held;
};

/* Gives the profile the metrics of a recording with these options. */
struct ledger ledger_open(struct profile *profile, const struct capture_options *options, uint64_t start);
/* Returns the sample's number. */
uint32_t ledger_enter(const struct ledger *ledger, uint32_t thread, const struct u32_vec *frames, enum count_kind kind,
		      const struct sums *sums);
void ledger_tick(const struct ledger *ledger, uint32_t sample, uint64_t time, double weight);
/* The thread for what belongs to no known one, such as "[lost]". */
uint32_t ledger_stand_in(const struct ledger *ledger, const char *name);
/* The frame that stands for a loss with this cause. */
uint32_t ledger_loss_marker(const struct ledger *ledger, const char *cause);
