/* Calls on files that may lie on a network or FUSE mount, which can stop answering at any time. There they are made by
 * a deputy, and fail with ETIMEDOUT. Elsewhere they are the plain calls.
 *
 * Use them for every file of a target's. AUTO_CLOSE does. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#define WARY_NO_ANSWER "its file system does not answer"

/* 0 for a file on a local file system, and otherwise a number for its file system: a cause, as deputy.h has it. Each
 * descriptor must be shown to this before it is used here, unless it was opened again from one that was. */
uint64_t wary_risk_of(int fd);

struct wary_call {
	long number, arguments[5];
	/* The argument at this position, if `size` is not 0, points to so many bytes for the kernel to fill. */
	unsigned output;
	size_t size;
};

/* syscall(), for a call that waits for `risk`. */
long wary_call(uint64_t risk, const struct wary_call *call);
int wary_open(uint64_t risk, const char *path, int flags);
int wary_stat_at(int folder, const char *name, struct stat *status, int flags);
int wary_stat(int fd, struct stat *status);
/* It reads less than `size` only at the end of the file. */
ssize_t wary_read(int fd, void *buffer, size_t size, uint64_t offset);
/* FUSE flushes on each close. It leaves errno alone. */
void wary_close(int fd);
/* Before the program ends. It may close every descriptor. */
void wary_finish(void);
