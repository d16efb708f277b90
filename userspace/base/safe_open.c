#include "base/safe_open.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { MOST_LINKS = 40, MOST_RETRIES = 8 };

static int locate(int root, const char *path, uint64_t flags, uint64_t resolve)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = resolve | (root >= 0 ? RESOLVE_IN_ROOT : 0),
	};
	long fd = -1;

	/* EAGAIN: a rename raced with "..", and the kernel could not prove that it stayed inside. */
	for (int tries = 0; tries < MOST_RETRIES; tries++) {
		fd = syscall(SYS_openat2, root >= 0 ? root : AT_FDCWD, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return (int)fd;
}

int safe_locate(int root, const char *path)
{
	return locate(root, path, 0, RESOLVE_NO_MAGICLINKS);
}

int safe_reopen(int located)
{
	struct stat status;
	char path[40];

	if (located < 0 || fstat(located, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", located);
	/* O_NONBLOCK: a lease on the file would otherwise hold us for 45 seconds. */
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* `path` with the link that ends at `end` and starts at `start` replaced by its target, or NULL with errno. */
static char *splice_link(int link, uid_t owner, const char *path, size_t start, size_t end)
{
	char target[PATH_MAX];
	ssize_t size = readlinkat(link, "", target, sizeof(target) - 1);

	if (owner != 0 && owner != geteuid()) {
		errno = ELOOP;
		return NULL;
	}
	if (size <= 0)
		return NULL;
	return mem_printf("%.*s%.*s%s", target[0] == '/' ? 0 : (int)start, path, (int)size, target, path + end);
}

static char *expand_first_link(int root, const char *path)
{
	for (size_t start = strspn(path, "/"); path[start]; start += strspn(path + start, "/")) {
		size_t end = start + strcspn(path + start, "/");
		AUTO_FREE char *prefix = mem_copy(path, end);
		AUTO_CLOSE int fd = locate(root, prefix, O_NOFOLLOW, RESOLVE_NO_SYMLINKS);
		struct stat status;

		if (fd < 0 || fstat(fd, &status) != 0)
			return NULL;
		if (S_ISLNK(status.st_mode))
			return splice_link(fd, status.st_uid, path, start, end);
		start = end;
	}
	return mem_string(path);
}

int safe_open(int root, const char *path)
{
	AUTO_FREE char *expanded = mem_string(path);

	for (int links = 0; links <= MOST_LINKS; links++) {
		AUTO_CLOSE int located = locate(root, expanded, 0, RESOLVE_NO_SYMLINKS);

		if (located >= 0 || errno != ELOOP)
			return safe_reopen(located);
		char *next = expand_first_link(root, expanded);
		if (!next)
			return -1;
		free(expanded);
		expanded = next;
	}
	errno = ELOOP;
	return -1;
}

int safe_locate_without_links(int root, const char *path)
{
	return locate(root, path, 0, RESOLVE_NO_SYMLINKS);
}
