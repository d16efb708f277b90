/* Finds the file behind a mapping, and gives every mapping of one file the same `struct file`. One thread owns it. */
#pragma once

#include "process/image.h"

struct finder;

/* With `has_few_targets` it spends more memory on copies of files that might be overwritten. */
struct finder *finder_create(bool has_few_targets);
void finder_destroy(struct finder *finder);

/* Gives a file to each origin of the image that needs one. `task` is a thread that was just seen in it, and
 * `mount_namespace` its namespace's inode number, or 0. The process may have gone. */
void finder_open_all(struct finder *finder, struct image *image, uint32_t task, uint64_t mount_namespace);
/* A reference to the file at `path` in our own root, or NULL. */
struct file *finder_open_path(struct finder *finder, const char *path);
/* Lets go of files that no image has used since `time`. */
void finder_forget_before(struct finder *finder, uint64_t time);
