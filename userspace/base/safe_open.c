#include "base/safe_open.h"

#include "base/hash.h"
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

static int locate_at_risk(uint64_t risk, int root, const char *path, uint64_t flags, uint64_t resolve)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = resolve | (root >= 0 ? RESOLVE_IN_ROOT : 0),
	};
	struct wary_call call = { SYS_openat2, { root >= 0 ? root : AT_FDCWD, (long)path, (long)&how, sizeof(how) } };
	long fd = -1;

	/* EAGAIN: a rename raced with "..", and the kernel could not prove that it stayed inside. */
	for (int tries = 0; tries < MOST_RETRIES; tries++) {
		fd = wary_call(risk, &call);
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return (int)fd;
}

/* The first remote file system along a path. Where a link leads is not known, so it stands for one. */
static uint64_t risk_along(int root, const char *path)
{
	for (size_t end = strspn(path, "/"); path[end]; end += strspn(path + end, "/")) {
		end += strcspn(path + end, "/");
		AUTO_FREE char *prefix = mem_copy(path, end);
		AUTO_CLOSE int fd = locate_at_risk(0, root, prefix, 0, RESOLVE_NO_SYMLINKS);
		uint64_t risk = fd < 0 && errno == ELOOP ? hash_bytes(0, prefix, end) | 1 : wary_risk_of(fd);

		if (risk || fd < 0)
			return risk;
	}
	return 0;
}

/* Most paths stay on one mount, and take one call. */
static int locate(int root, const char *path, uint64_t flags, uint64_t resolve)
{
	uint64_t risk = wary_risk_of(root);
	int fd = locate_at_risk(risk, root, path, flags, resolve | RESOLVE_NO_XDEV);

	if (fd >= 0 || errno != EXDEV)
		return fd;
	fd = locate_at_risk(risk ?: risk_along(root, path), root, path, flags, resolve);
	if (fd >= 0)
		wary_risk_of(fd);
	return fd;
}

int safe_locate(int root, const char *path)
{
	return locate(root, path, 0, RESOLVE_NO_MAGICLINKS);
}

int safe_reopen(int located)
{
	struct stat status;
	char path[40];
	uint64_t risk = wary_risk_of(located);

	if (located < 0 || wary_stat(located, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", located);
	/* O_NONBLOCK: a lease on the file would otherwise hold us for 45 seconds. */
	return wary_open(risk, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* `path` with the link that ends at `end` and starts at `start` replaced by its target, or NULL with errno. */
static char *splice_link(int link, uid_t owner, const char *path, size_t start, size_t end)
{
	char target[PATH_MAX] = "";
	struct wary_call call = {
		SYS_readlinkat, { link, (long)"", (long)target, sizeof(target) - 1 }, 2, sizeof(target)
	};
	ssize_t size = wary_call(wary_risk_of(link), &call);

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

		if (fd < 0 || wary_stat(fd, &status) != 0)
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
