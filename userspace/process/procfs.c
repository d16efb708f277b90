#include "process/procfs.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

bool procfs_read(char *buffer, size_t size, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	AUTO_FREE char *path = mem_vprintf(path_format, args);
	va_end(args);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, buffer, size - 1);
	buffer[got > 0 ? got : 0] = '\0';
	return got > 0;
}

/* The kernel escapes newlines in the name, so no task can forge a field. */
static const char *field(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? at + strlen(label) : "";
}

static uint32_t last_number(const char *line)
{
	const char *at = line + strcspn(line, "\n");

	while (at > line && isdigit((unsigned char)at[-1]))
		at--;
	return (uint32_t)strtoul(at, NULL, 10);
}

bool procfs_status(uint32_t task, struct task_status *status)
{
	char text[8192];

	if (!procfs_read(text, sizeof(text), "/proc/%u/status", task))
		return false;
	*status = (struct task_status){
		.pid = last_number(field(text, "\nTgid:")),
		.local_pid = last_number(field(text, "\nNStgid:")),
		.parent = last_number(field(text, "\nPPid:")),
		.uid = last_number(field(text, "\nUid:")), /* the file-system user, who owns what it writes */
		.threads = last_number(field(text, "\nThreads:")),
		.state = *field(text, "\nState:\t"),
	};
	const char *name = field(text, "Name:\t");
	snprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(name, "\n"), name);
	if (!status->local_pid)
		status->local_pid = status->pid;
	return true;
}

bool procfs_is_gone(uint32_t pid)
{
	return kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

uint64_t procfs_stat_field(uint32_t task, enum stat_field wanted)
{
	enum { NAME_FIELD = 2 };
	char text[1024];

	/* /proc/ID/stat would add up the times of all threads. */
	if (!procfs_read(text, sizeof(text), "/proc/%u/task/%u/stat", task, task))
		return 0;
	const char *at = strrchr(text, ')');
	for (int number = NAME_FIELD; at && number < (int)wanted; number++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

uint64_t procfs_layout(uint32_t task)
{
	return procfs_stat_field(task, STAT_START_STACK);
}

static void unescape_newlines(char *path)
{
	for (char *at = strstr(path, "\\012"); at; at = strstr(at, "\\012")) {
		*at = '\n';
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	}
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". */
static bool parse_mapping(char *line, const char *root, struct mapping *mapping)
{
	struct inode_name name = { 0 };
	char *at;

	*mapping = (struct mapping){ .start = strtoull(line, &at, 16), .died = TIME_NEVER };
	if (*at != '-')
		return false;
	mapping->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6 || at[3] != 'x')
		return false;
	mapping->offset = strtoull(at + 5, &at, 16);
	unsigned major = (unsigned)strtoul(at, &at, 16);
	name.device = makedev(major, (unsigned)strtoul(at + (*at == ':'), &at, 16));
	name.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = '\0';
	unescape_newlines(at);
	/* These paths start at our root, and those in perf's records at the process's. */
	if (text_starts_with(at, root) && at[strlen(root)] == '/')
		at += strlen(root);
	mapping->origin = origin_create(at, &name, 0);
	return true;
}

bool procfs_mappings(uint32_t task, struct mapping_vec *mappings)
{
	char path[32];
	char root[PATH_MAX] = "";
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	struct mapping mapping;

	snprintf(path, sizeof(path), "/proc/%u/root", task);
	if (readlink(path, root, sizeof(root) - 1) <= 1)
		root[0] = '\0';
	snprintf(path, sizeof(path), "/proc/%u/maps", task);
	FILE *maps = fopen(path, "re");
	if (!maps)
		return false;
	while (getline(&line, &capacity, maps) > 0) {
		if (!parse_mapping(line, root, &mapping))
			continue;
		/* The file is read in pieces, between which mappings can merge. */
		if (mappings->len && vec_last(mappings).end > mapping.start)
			origin_release(mapping.origin);
		else
			vec_push(mappings, mapping);
	}
	fclose(maps);
	return mappings->len > 0;
}

void procfs_list(const char *folder, struct u32_vec *ids)
{
	DIR *listing = opendir(folder);

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (isdigit((unsigned char)entry->d_name[0]))
			vec_push(ids, (uint32_t)strtoul(entry->d_name, NULL, 10));
	}
	closedir(listing);
}

void procfs_threads(uint32_t pid, struct u32_vec *ids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	procfs_list(path, ids);
}

uint32_t procfs_live_thread(uint32_t pid, uint32_t hint)
{
	AUTO_VEC struct u32_vec threads = { 0 };

	if (hint && procfs_layout(hint))
		return hint;
	procfs_threads(pid, &threads);
	vec_each (thread, &threads) {
		if (procfs_layout(*thread))
			return *thread;
	}
	return 0;
}

uint64_t procfs_mount_namespace(uint32_t task)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/ns/mnt", task);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}
