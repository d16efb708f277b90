/* The series of files that one -o pattern makes under --every or --last. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <time.h>

struct rotation {
	const char *pattern; /* for strftime */
	uint64_t keep; /* 0 for all */
	struct VEC(char *) made; /* oldest first */
	char *last_name; /* before a number was added to it */
	unsigned repeats;
};

/* With `keep`, it finds the files that earlier runs made with this pattern, by the mark that they were given. */
void rotation_init(struct rotation *rotation, const char *pattern, uint64_t keep);
void rotation_deinit(struct rotation *rotation);
/* The pattern at `time`. The caller frees it. */
char *rotation_format(const char *pattern, time_t time);
/* The name for the interval that began at `time`, with "_2" added if the last one had the same. The caller frees it. */
char *rotation_next(struct rotation *rotation, time_t time);
/* Notes that the file was written, and removes the oldest beyond `keep`. */
void rotation_add(struct rotation *rotation, const char *path);
