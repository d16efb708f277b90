#include "base/backlog.h"

#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* It allocates nothing, so that it can tell of a lack of memory. When it is full, the oldest messages go. */
static struct {
	pthread_mutex_t lock;
	size_t size;
	char text[256 << 10];
} backlog;

static bool wait_for_room(int milliseconds)
{
	return poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, milliseconds) > 0;
}

static void drop(size_t size)
{
	memmove(backlog.text, backlog.text + size, backlog.size -= size);
}

/* A pipe with any room has room for PIPE_BUF. False if some is left. */
static bool add_and_send(const char *bytes, size_t size)
{
	pthread_mutex_lock(&backlog.lock);
	size = MIN(size, sizeof(backlog.text));
	if (size > sizeof(backlog.text) - backlog.size)
		drop(size - (sizeof(backlog.text) - backlog.size));
	memcpy(backlog.text + backlog.size, bytes, size);
	backlog.size += size;
	while (backlog.size && wait_for_room(0)) {
		ssize_t written = write(STDERR_FILENO, backlog.text, MIN(backlog.size, PIPE_BUF));

		if (written < 0 && (errno == EAGAIN || errno == EINTR))
			break;
		drop(written > 0 ? (size_t)written : backlog.size);
	}
	bool is_empty = !backlog.size;
	pthread_mutex_unlock(&backlog.lock);
	return is_empty;
}

static ssize_t take(void *cookie, const char *bytes, size_t size)
{
	add_and_send(bytes, size);
	return (ssize_t)size;
}

void backlog_begin(void)
{
	stderr = mem_check(fopencookie(NULL, "w", (cookie_io_functions_t){ .write = take }));
	setvbuf(stderr, NULL, _IONBF, 0);
}

void backlog_retry(void)
{
	add_and_send("", 0);
}

void backlog_flush(void)
{
	while (!add_and_send("", 0))
		wait_for_room(-1);
}
