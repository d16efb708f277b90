#include "process/procfs.h"

#include "base/clock.h"
#include "base/deputy.h"
#include "base/memory.h"
#include "base/text.h"
#include "bpf/abi/runtimes.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#define ANSWER_LIFE (5 * NS_PER_MS)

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
		.local_tid = last_number(field(text, "\nNSpid:")),
		.parent = last_number(field(text, "\nPPid:")),
		.uid = last_number(field(text, "\nUid:")), /* the file-system user, who owns what it writes */
		.threads = last_number(field(text, "\nThreads:")),
		.state = *field(text, "\nState:\t"),
		.has_memory = *field(text, "\nVmSize:"),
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

struct locked_paths {
	char maps[32], map_files[48];
};

/* The first takes the lock of exec, and the second that of the mappings. */
static DEPUTY_CODE long touch_locks(void *argument)
{
	const struct locked_paths *paths = argument;
	long fd = syscall(SYS_openat, AT_FDCWD, paths->maps, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		syscall(SYS_close, fd);
	syscall(SYS_faccessat, AT_FDCWD, paths->map_files, F_OK);
	return 0;
}

bool procfs_answers(uint32_t task)
{
	static _Thread_local uint64_t last_task, last_time;
	struct task_status status;
	struct locked_paths paths;

	if (task == last_task && clock_now() - last_time < ANSWER_LIFE)
		return true;
	if (!procfs_status(task, &status) || !status.has_memory)
		return true;
	snprintf(paths.maps, sizeof(paths.maps), "/proc/%u/maps", task);
	snprintf(paths.map_files, sizeof(paths.map_files), "/proc/%u/map_files/1-2", task);
	if (deputy_run(&(struct deputy_task){ (uint64_t)status.pid << 32, touch_locks, &paths, sizeof(paths) }) != 0)
		return false;
	last_task = task;
	last_time = clock_now();
	return true;
}

enum { STAT_SIZE = 1024 };

/* /proc/ID/stat would add up the times of all threads. */
static bool read_stat(uint32_t task, char text[STAT_SIZE])
{
	return procfs_answers(task) && procfs_read(text, STAT_SIZE, "/proc/%u/task/%u/stat", task, task);
}

static uint64_t field_of(const char *text, enum stat_field wanted)
{
	enum { NAME_FIELD = 2 };
	const char *at = strrchr(text, ')');
	for (int number = NAME_FIELD; at && number < (int)wanted; number++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

uint64_t procfs_stat_field(uint32_t task, enum stat_field wanted)
{
	char text[STAT_SIZE];

	return read_stat(task, text) ? field_of(text, wanted) : 0;
}

uint64_t procfs_layout(uint32_t task)
{
	enum { PF_RANDOMIZE = 0x400000 };
	char text[STAT_SIZE];
	uint64_t start = read_stat(task, text) ? field_of(text, STAT_START_STACK) : 0;

	return start && !(field_of(text, STAT_FLAGS) & PF_RANDOMIZE) ? start | LAYOUT_IS_COMMON : start;
}

static void unescape_newlines(char *path)
{
	for (char *at = strstr(path, "\\012"); at; at = strstr(at, "\\012")) {
		*at = '\n';
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	}
}

/* A line of the maps file: "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". */
struct map_line {
	char *text;
	size_t capacity;
	uint64_t start, end, offset;
	struct inode_name name;
	bool is_code, is_shared;
	char *path;
};

static bool parse_line(struct map_line *line)
{
	char *at;

	line->start = strtoull(line->text, &at, 16);
	if (*at != '-')
		return false;
	line->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6)
		return false;
	line->is_code = at[3] == 'x';
	line->is_shared = at[4] == 's';
	line->offset = strtoull(at + 5, &at, 16);
	unsigned major = (unsigned)strtoul(at, &at, 16);
	line->name.device = makedev(major, (unsigned)strtoul(at + (*at == ':'), &at, 16));
	line->name.inode = strtoull(at, &at, 10);
	line->path = at + strspn(at, " ");
	return true;
}

static struct origin *origin_of(const struct map_line *line, const char *root)
{
	AUTO_FREE char *copy = mem_copy(line->path, strcspn(line->path, "\n"));
	const char *path = copy;

	unescape_newlines(copy);
	/* These paths start at our root, and those in perf's records at the process's. */
	if (text_starts_with(path, root) && path[strlen(root)] == '/')
		path += strlen(root);
	struct origin *origin = origin_create(path, &line->name, 0);
	origin->is_shared = line->is_shared;
	return origin;
}

/* Anonymous code that touches a part of a file may have taken the place of its text. Parts that are code go first,
 * since the others may lie at another distance from their offsets. */
static void note_neighbour(struct mapping *mapping, const struct map_line *neighbour, const char *root)
{
	struct origin *origin = mapping->origin;

	if (origin->kind != ORIGIN_ANONYMOUS || !neighbour->name.inode || (origin->likeness && !neighbour->is_code) ||
	    (neighbour->end != mapping->start && neighbour->start != mapping->end))
		return;
	struct origin *file = origin_of(neighbour, root);
	uint64_t offset = neighbour->offset + (mapping->start - neighbour->start);
	if (file->kind != ORIGIN_FILE || (int64_t)offset < 0) {
		origin_release(file);
		return;
	}
	origin_release(origin->likeness);
	origin->likeness = file;
	mapping->offset = offset;
}

bool procfs_mappings(uint32_t task, struct mapping_vec *mappings)
{
	char path[32];
	char root[PATH_MAX] = "";
	struct map_line line = { 0 }, previous = { 0 };

	snprintf(path, sizeof(path), "/proc/%u/root", task);
	if (readlink(path, root, sizeof(root) - 1) <= 1)
		root[0] = '\0';
	snprintf(path, sizeof(path), "/proc/%u/maps", task);
	FILE *maps = procfs_answers(task) ? fopen(path, "re") : NULL;
	if (!maps)
		return false;
	while (getline(&line.text, &line.capacity, maps) > 0) {
		/* The file is read in pieces, between which mappings can merge. */
		if (!parse_line(&line) || (mappings->len && vec_last(mappings).end > line.start))
			continue;
		if (mappings->len)
			note_neighbour(&vec_last(mappings), &line, root);
		if (line.is_code) {
			vec_push(mappings,
				 { line.start, line.end, line.offset, 0, TIME_NEVER, origin_of(&line, root) });
			note_neighbour(&vec_last(mappings), &previous, root);
		}
		struct map_line spare = previous;
		previous = line;
		line = spare;
	}
	fclose(maps);
	free(line.text);
	free(previous.text);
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
