/* The images of all processes of interest, kept true by perf's side-band records and, where those cannot say, by /proc.
 * One thread owns it. Tell it of events in the order of their times, before asking about a later time. */
#pragma once

#include "process/image.h"

/* A thread, as a sample saw it. */
struct sighting {
	uint32_t pid, tid;
	uint64_t time;
	uint64_t layout; /* see procfs_layout() */
	uint64_t token; /* equal tokens mean equal mappings; 0 if unknown */
	uint64_t mount_namespace;
	uint32_t root_mount; /* these two are 0 if unknown */
	uint32_t kernel_pid;
};

/* Says which token a process has now, or 0 if its mappings may have changed since that was given. */
struct token_source {
	uint64_t (*current)(void *context, uint32_t kernel_pid);
	void *context;
};

enum following {
	FOLLOW_KNOWN, /* only processes that have been asked about */
	FOLLOW_CHILDREN, /* and their descendants */
	FOLLOW_ALL,
};

struct processes;

struct processes *processes_create(enum following following, struct token_source tokens);
void processes_destroy(struct processes *processes);

/* Makes a process one of interest. */
void processes_follow(struct processes *processes, uint32_t pid);
void processes_fork(struct processes *processes, uint32_t parent_pid, uint32_t pid, uint64_t time);
void processes_exec(struct processes *processes, uint32_t pid, uint64_t time);
void processes_leader_exit(struct processes *processes, uint32_t pid);
/* The image that a mapping made now belongs to, or NULL if the process is of no interest. */
struct image *processes_current(struct processes *processes, uint32_t pid);
/* Records from `time` until now may be missing. */
void processes_doubt(struct processes *processes, uint64_t time);
void processes_doubt_one(struct processes *processes, uint32_t pid, uint64_t time);

/* The image that the thread was in, with its files opened. Never NULL, but empty if the process went before anything
 * could be learnt. Valid until the next call; retain it for longer. */
struct image *processes_find(struct processes *processes, const struct sighting *sighting);
/* The same for a live process, now. NULL if it has no address space. */
struct image *processes_find_live(struct processes *processes, uint32_t pid);
/* A reference to the file that a process gets by mapping `path`, or NULL. */
struct file *processes_open_path(struct processes *processes, const char *path);
/* Drops what no sample from `time` on can need. */
void processes_forget_before(struct processes *processes, uint64_t time);
