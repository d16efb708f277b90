/* All that was sampled between two collections, not yet named. The draining thread fills a window and then hands it
 * over whole, so no lock guards it. */
#pragma once

#include "base/clock.h"
#include "bpf/abi/held.h"
#include "capture/hosting/thread_names.h"
#include "process/image.h"
#include "profile/profile.h"

enum location_kind {
	LOCATION_KERNEL, /* `address` */
	LOCATION_FILE, /* `address` is an offset in `file` */
	LOCATION_ANONYMOUS, /* `address` in `image`, which the runtimes have met */
	LOCATION_UNMAPPED, /* `address` */
	LOCATION_RUNTIME, /* `address` is a position in `code` */
	LOCATION_LABEL, /* the same, for the anonymous location before it, in case that gets no name */
};

struct location {
	uint64_t kind; /* enum location_kind */
	uint64_t address;
	union {
		struct file *file;
		struct image *image;
		struct code *code;
	};
};

struct raw_stack {
	uint32_t locations; /* in the window's `paths`: an array of location numbers, leaf first */
	uint8_t end; /* enum walk_end, for a user stack */
	bool was_copied;
};

/* The sum of the amounts that were counted under one key. */
struct sums {
	double count, weight;
	double squares; /* of the lengths of waits or allocations */
	double longest; /* wait */
	double allocations;
};

struct raw_tick {
	uint64_t time; /* of its beginning */
	double weight;
	uint32_t count; /* an entry of the window's `counts` */
};

struct kernel_change {
	uint64_t time, address;
	uint32_t size;
	bool added;
	char *name;
};

struct window {
	uint32_t number;
	uint64_t began, ended;
	struct table threads; /* ID -> struct thread_record */
	struct table wakers; /* ID -> struct waker_record */
	struct named_threads thread_names;
	struct table stacks; /* ID -> struct raw_stack */
	struct table locations; /* struct location, which holds a reference -> uint64_t, the time it was first seen */
	struct interner paths;
	struct table counts; /* struct count_key -> struct sums */
	struct VEC(struct raw_tick) ticks;
	struct side_totals totals; /* of all CPUs */
	struct VEC(struct probe_totals) probes;
	struct VEC(struct holding_record) holdings;
	struct VEC(struct kernel_change) kernel_changes;
	struct table probe_skid; /* numbers of locations where samples in user code are the probes' time */
	bool was_throttled, lost_sideband;
};

NEVER_NULL struct window *window_create(uint32_t number);
void window_destroy(struct window *window);

/* Returns the location's number. */
uint32_t window_add_location(struct window *window, struct location location, uint64_t time);
void window_add_stack(struct window *window, uint64_t id, const struct u32_vec *locations, enum walk_end end,
		      bool was_copied);
void window_add_value(struct window *window, const struct count_key *key, const struct count_value *value);
/* With `keep_time`, it also adds a tick. */
void window_add_record(struct window *window, const struct count_record *record, bool keep_time);
void window_add_totals(struct window *window, const struct side_totals *totals);
/* A wait, or held memory, is counted under the IDs of the window in which it began. This copies those from the window
 * before. */
void window_inherit(struct window *window, const struct window *previous);
/* Copies some entries of another window's `counts`, with all that they refer to. Those from before `dated_since` lose
 * their moments, so that equal stacks become one entry. */
void window_keep(struct window *window, const struct window *from, const struct u32_vec *entries, uint64_t dated_since);
/* An estimate of its memory, apart from the ticks, which the profile would hold as well. */
size_t window_bytes(const struct window *window);

void total_add(struct total *total, const struct total *more);
void sums_add(struct sums *sums, const struct sums *more);

static inline bool count_is_wait(enum count_kind kind)
{
	return kind >= COUNT_BLOCKED && kind <= COUNT_WOKEN;
}

/* The location numbers of a stack, leaf first. */
static inline struct stack window_path(const struct window *window, const struct raw_stack *stack)
{
	struct interned path = interner_get(&window->paths, stack->locations);

	return (struct stack){ path.bytes, path.size / sizeof(uint32_t) };
}

static inline const struct location *window_location(const struct window *window, uint32_t number)
{
	return table_key(&window->locations, number);
}

/* When the key's samples were taken, or zeros. Moments wrap every three days, so this is the time nearest the window.
 */
static inline struct interval window_moment(const struct window *window, const struct count_key *key)
{
	uint64_t last = window->ended >> MOMENT_SHIFT, first = last + (uint64_t)(int32_t)(key->moment - (uint32_t)last);
	uint64_t end = first + (key->kind == COUNT_EVENT ? 1 : COARSE_MOMENTS);

	return key->moment ? (struct interval){ first << MOMENT_SHIFT, end << MOMENT_SHIFT } : (struct interval){ 0 };
}

static inline uint64_t window_location_time(const struct window *window, uint32_t number)
{
	return *(const uint64_t *)table_value(&window->locations, number);
}
