/* The events of a perf.data file. Their attributes say which fields each record has. */
#pragma once

#include "base/cursor.h"
#include "formats/input/reading.h"

#include <linux/perf_event.h>

#define PERF_DAMAGED ": record it again"

struct perf_event {
	struct perf_event_attr attributes;
	string_id name; /* without modifiers */
	/* The rest is for whoever takes the records. */
	size_t samples;
	double lost;
	bool is_chosen;
};

struct perf_events {
	struct VEC(struct perf_event) list;
	struct table by_id; /* -> its position */
};

/* The kernel's record, or one of perf's own. */
struct perf_record {
	uint32_t type;
	uint16_t misc;
	uint32_t event; /* a position in the list */
	uint64_t time; /* 0 if it has none */
	struct cursor body;
};

/* What the event does not record is 0, or empty. */
struct perf_sample {
	uint64_t ip, period;
	uint32_t pid, tid;
	struct cursor chain; /* addresses, leaf first, and PERF_CONTEXT marks */
	uint64_t abi;
	struct cursor registers; /* those of sample_regs_user */
	struct cursor stack;
	bool is_stack_full; /* so the thread's stack may go on beyond it */
};

void perf_events_deinit(struct perf_events *events);
MUST_USE struct error *perf_events_add(struct reading *reading, struct perf_events *events, struct cursor attributes,
				       struct cursor ids);
/* Does nothing if `position` is no event's. */
MUST_USE struct error *perf_events_name(struct reading *reading, struct perf_events *events, size_t position,
					struct cursor name);
/* The position of the event with this ID, or the length of the list. */
size_t perf_events_find(const struct perf_events *events, uint64_t id);

/* Sets the event and time of one of the kernel's records, and cuts those off the end of its body. */
MUST_USE struct error *perf_events_identify(const struct perf_events *events, struct perf_record *record);
/* False if the record is too short for its fields. */
bool perf_sample_parse(const struct perf_event *event, struct cursor body, struct perf_sample *sample);
