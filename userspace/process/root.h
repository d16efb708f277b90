/* The root folder of a process, which outlives the process. Reference-counted; any thread may use one. */
#pragma once

#include "base/vec.h"

#include <stdatomic.h>

struct root {
	atomic_uint references;
	int fd; /* O_PATH */
	uint64_t mount, inode;
};

/* The distinct roots in use, so that each takes one descriptor. One thread owns it. */
struct root_set VEC(struct root *);

struct root *root_retain(struct root *root); /* NULL-safe */
void root_release(struct root *root); /* NULL-safe */

/* The root of the live task `id`, which the set owns, or NULL. */
struct root *root_set_find(struct root_set *set, uint32_t id);
/* Closes the roots that only the set holds, so that their file systems can be unmounted. */
void root_set_trim(struct root_set *set);
void root_set_deinit(struct root_set *set);
