#include "runtimes/perfmap/growth.h"

#include "base/memory.h"

#define SLOW_LOOKS (100 * NS_PER_MS)
#define FAST_LOOKS (5 * NS_PER_MS)
/* Looks are fast for this long after a change, in a process that is new to us or uses addresses twice. */
#define EAGERNESS (3 * NS_PER_S)
enum { MOST_KEPT_STEPS = 8192 };

struct growth *growth_create(void)
{
	struct growth *growth = mem_alloc(sizeof(*growth));

	pthread_mutex_init(&growth->lock, NULL);
	growth->first_look = clock_now();
	return growth;
}

/* A file's time lags by up to a tick. One in whole seconds, or one that a user has set, says nothing. */
static void narrow_by_file_time(struct growth_step *step, struct timespec modified)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	uint64_t lag = 2 * clock_nanoseconds(tick);
	uint64_t time = clock_nanoseconds(modified) - clock_read(CLOCK_REALTIME) + clock_now();
	if (!modified.tv_nsec || time > step->written.until || time + lag < step->written.from)
		return;
	step->written.until = time + lag < step->written.until ? time + lag : step->written.until;
	step->last_line_from = time > step->written.from ? time : step->written.from;
}

void growth_note(struct growth *growth, const struct stat *status, uint64_t began)
{
	uint64_t size = status ? (uint64_t)status->st_size : 0;

	pthread_mutex_lock(&growth->lock);
	if (size != growth->size && began >= growth->last_look) {
		struct growth_step step = { size, { growth->last_look, clock_now() }, growth->last_look };

		if (status)
			narrow_by_file_time(&step, status->st_mtim);
		if (growth->count == GROWTH_STEPS)
			step.written.from = growth->steps[--growth->count].written.from;
		growth->steps[growth->count++] = step;
		growth->size = size;
		growth->last_change = step.written.until;
	}
	growth->last_look = began > growth->last_look ? began : growth->last_look;
	pthread_mutex_unlock(&growth->lock);
}

uint64_t growth_next_look(struct growth *growth)
{
	pthread_mutex_lock(&growth->lock);
	uint64_t last = growth->last_look;
	bool is_eager = growth->size && last < growth->last_change + EAGERNESS &&
			(growth->matters || last < growth->first_look + EAGERNESS);
	pthread_mutex_unlock(&growth->lock);
	return last + (is_eager ? FAST_LOOKS : SLOW_LOOKS);
}

void growth_take(struct growth *growth, struct growth_steps *steps)
{
	if (steps->len > MOST_KEPT_STEPS) {
		size_t merged = steps->len - MOST_KEPT_STEPS / 2;

		steps->items[merged].written.from = 0;
		memmove(steps->items, steps->items + merged, (steps->len -= merged) * sizeof(*steps->items));
	}
	pthread_mutex_lock(&growth->lock);
	for (size_t i = 0; i < growth->count; i++) {
		/* It was written anew. */
		if (steps->len && growth->steps[i].size < vec_last(steps).size)
			steps->len = 0;
		vec_push(steps, growth->steps[i]);
	}
	growth->count = 0;
	pthread_mutex_unlock(&growth->lock);
}
