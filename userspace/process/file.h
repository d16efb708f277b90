/* One version of one file that a process mapped, whatever has since happened to its path.
 *
 * Files are reference-counted, and any thread may use one. A file holds no descriptor where it can avoid it, so ask
 * for one, read, and close it: there may be more files than descriptors. Its content is untrusted, and may be
 * truncated or rewritten at any moment. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct elf_file;
struct file;
struct root;

/* The file open at `fd`, which stays the caller's. With `keep_copy`, the content is copied to memory, where no later
 * write can reach it. `fd` may be -1, for a file of which only the path is known, and `root` may be NULL. */
struct file *file_create(int fd, const char *path, struct root *root, bool keep_copy);

/* For tools and tests. */
MUST_USE struct error *file_from_path(const char *path, struct file **file);
/* The kernel's vDSO for 64-bit processes, with the path "[vdso]". NULL if there is none. */
struct file *file_from_vdso(void);

struct file *file_retain(struct file *file);
void file_release(struct file *file); /* NULL-safe */
/* True if the caller holds the only reference, so that a cache may let go of it. */
bool file_is_unshared(const struct file *file);

/* Counts the mappings that refer to the file, which caches cannot tell from each other's references. */
void file_count_mapping(struct file *file, int change);
bool file_is_mapped(const struct file *file);

/* Unique within this run, never reused and never 0: the key for caches. */
uint64_t file_id(const struct file *file);
/* The path as the process saw it, without " (deleted)". It is a label, and may name another file by now. */
const char *file_path(const struct file *file);
/* A new read-only descriptor, to be read with pread. -1, with errno, if the content could not be reached in time or
 * has changed since it was mapped (ESTALE). */
int file_open(const struct file *file);
/* Its headers, as elf_file_open() gives them. `file` must outlive the result. */
struct elf_file *file_open_elf(const struct file *file);
/* A new descriptor for the regular file at the absolute `path` within the root of the process that mapped `file`, or
 * -1. No link leads out of that root. See also base/safe_open.h. */
int file_open_beside(const struct file *file, const char *path);
/* A descriptor for the mapped inode itself, never for a copy: what a uprobe needs. */
int file_open_original(const struct file *file);
/* False for a file of which only the path is known. */
bool file_was_reached(const struct file *file);
