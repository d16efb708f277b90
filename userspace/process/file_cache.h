/* The files that have been found, by version, so that every mapping of one file gets the same `struct file`.
 * Functions that return a file return a reference, or NULL. */
#pragma once

#include "base/table.h"
#include "process/image.h"

#include <sys/stat.h>

struct file_cache {
	struct table files; /* by version */
	struct table aliases; /* from what a mapping says of its file, to a version */
	uint64_t copied_size;
	size_t spare_descriptors;
	bool has_few_targets; /* more files can then be copied */
};

void file_cache_init(struct file_cache *cache, bool has_few_targets);
void file_cache_deinit(struct file_cache *cache);

/* The file behind the O_PATH descriptor `located`, which the caller has shown to be the origin's.
 * `root_mount` is that of the process, as in struct image. */
struct file *file_cache_adopt(struct file_cache *cache, int located, const struct stat *status,
			      const struct origin *origin, struct root *root, uint32_t root_mount);
/* The way for the programs that start many times a second: one fstat, and no visit to /proc. It serves only where the
 * mapping's numbers are those of stat, and so name one inode for as long as we hold it. */
struct file *file_cache_recognize(struct file_cache *cache, const struct origin *origin);
/* The file that an earlier mapping with the same numbers and path had, for when the process has gone. */
struct file *file_cache_recall(struct file_cache *cache, const struct origin *origin, uint32_t root_mount);
/* Lets go of files that no image has used since `time`. */
void file_cache_forget_before(struct file_cache *cache, uint64_t time);
