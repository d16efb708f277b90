#include "capture/ledger.h"

static int metric_if(struct profile *profile, bool wanted, const char *name, enum unit unit)
{
	int metric = wanted ? profile_add_metric(profile, name, unit) : -1;

	if (wanted && unit == UNIT_OTHER)
		profile->metrics.items[metric].other_unit = profile_add_string(profile, "squared");
	return metric;
}

struct ledger ledger_open(struct profile *profile, const struct capture_options *options, uint64_t start)
{
	bool counts_events = !event_is_clock(options->event);
	const char *weight = counts_events ? options->event : METRIC_TIME;
	bool has_waits = options->mode != MODE_CPU;
	struct ledger ledger = { profile, start };

	ledger.samples = profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
	ledger.weight = profile_add_metric(profile, weight, counts_events ? UNIT_COUNT : UNIT_NANOSECONDS);
	ledger.waits = metric_if(profile, has_waits, METRIC_WAITS, UNIT_COUNT);
	ledger.wait_squared = metric_if(profile, has_waits, METRIC_WAIT_SQUARED, UNIT_OTHER);
	ledger.wait_max = metric_if(profile, has_waits, METRIC_WAIT_MAX, UNIT_NANOSECONDS);
	ledger.calls = metric_if(profile, options->count_calls.len > 0, METRIC_CALLS, UNIT_COUNT);
	ledger.bytes = metric_if(profile, options->allocs, METRIC_BYTES, UNIT_BYTES);
	ledger.allocations = metric_if(profile, options->allocs, METRIC_ALLOCATIONS, UNIT_COUNT);
	ledger.bytes_squared = metric_if(profile, options->allocs, METRIC_BYTES_SQUARED, UNIT_OTHER);
	ledger.held = metric_if(profile, options->leaks, METRIC_HELD, UNIT_BYTES);
	if (!profile->info.default_metric)
		profile->info.default_metric =
			profile_add_string(profile, options->leaks && !options->timeline ? METRIC_HELD : weight);
	return ledger;
}

uint32_t ledger_enter(const struct ledger *ledger, uint32_t thread, const struct u32_vec *frames, enum count_kind kind,
		      const struct sums *sums)
{
	struct profile *profile = ledger->profile;
	uint32_t sample = profile_add_sample(profile, thread, profile_add_stack(profile, frames->items, frames->len));

	if (kind == COUNT_CALL) {
		profile_add_value(profile, sample, ledger->calls, sums->count);
	} else if (kind == COUNT_HELD) {
		profile_add_value(profile, sample, ledger->held, sums->weight);
	} else if (kind == COUNT_BYTES) {
		profile_add_value(profile, sample, ledger->bytes, sums->weight);
		profile_add_value(profile, sample, ledger->allocations, sums->allocations);
		profile_add_value(profile, sample, ledger->bytes_squared, sums->squares);
	} else {
		profile_add_value(profile, sample, ledger->samples, sums->count);
		profile_add_value(profile, sample, ledger->weight, sums->weight);
	}
	if (count_is_wait(kind) && kind != COUNT_WOKEN) {
		profile_add_value(profile, sample, ledger->waits, sums->count);
		profile_add_value(profile, sample, ledger->wait_squared, sums->squares);
		profile_add_value(profile, sample, ledger->wait_max, sums->longest);
	}
	return sample;
}

void ledger_tick(const struct ledger *ledger, uint32_t sample, uint64_t time, double weight)
{
	vec_push(&ledger->profile->timeline, { time > ledger->start ? time - ledger->start : 0, weight, sample });
}

uint32_t ledger_stand_in(const struct ledger *ledger, const char *name)
{
	return profile_add_thread(ledger->profile,
				  &(struct thread){ .process = profile_add_string(ledger->profile, name) });
}

uint32_t ledger_loss_marker(const struct ledger *ledger, const char *cause)
{
	AUTO_FREE char *name = mem_printf(MARKER_LOST_PREFIX "%s]", cause);

	return profile_add_marker(ledger->profile, name);
}
