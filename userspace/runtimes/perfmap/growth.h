/* A perf map has no times, but its size is looked at again and again, which dates its lines. One thread looks, and
 * another takes what was seen. */
#pragma once

#include "base/clock.h"
#include "base/vec.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

enum { GROWTH_STEPS = 256 };

/* The bytes up to `size` that no earlier step had. */
struct growth_step {
	uint64_t size;
	struct interval written;
	uint64_t last_line_from; /* the last of them, which the file's own time dates, was not written before this */
};
struct growth_steps VEC(struct growth_step);

struct growth {
	pthread_mutex_t lock;
	uint64_t size, first_look, last_look, last_change;
	size_t count;
	struct growth_step steps[GROWTH_STEPS];
	atomic_bool matters; /* the process has used an address twice */
};

/* One allocation, for free(). */
struct growth *growth_create(void);
/* `status` is the file's, or NULL if there is none. It was taken after `began`. */
void growth_note(struct growth *growth, const struct stat *status, uint64_t began);
/* When to look next. */
uint64_t growth_next_look(struct growth *growth);
/* Moves the steps so far to the end of `steps`, of which old ones are merged. */
void growth_take(struct growth *growth, struct growth_steps *steps);
