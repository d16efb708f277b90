/* Puts records in the order of their times. perf writes each CPU's buffer in turn, and marks the end of each round.
 * No record is older than all of the round before the last, so two rounds are all that must be held. */
#pragma once

#include "formats/perf_data/events.h"

typedef struct error *perf_record_handler(void *context, const struct perf_record *record);

/* The owner sets the first two fields. */
struct perf_order {
	perf_record_handler *handle;
	void *context;
	struct VEC(struct held_record) held;
	size_t bytes;
	uint64_t count, latest, latest_of_last_round;
};

/* It copies the record, unless that has no time and is handled at once. */
MUST_USE struct error *perf_order_add(struct perf_order *order, const struct perf_record *record);
MUST_USE struct error *perf_order_end_round(struct perf_order *order);
MUST_USE struct error *perf_order_finish(struct perf_order *order);
void perf_order_deinit(struct perf_order *order);
