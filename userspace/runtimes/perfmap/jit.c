#include "runtimes/perfmap/jit.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "runtimes/perfmap/readers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* Some file systems keep times in whole seconds. */
#define TIME_SLACK ((int64_t)NS_PER_S)

struct source {
	jit_reader *read;
	uint64_t largest;
	struct code_map map;
	struct jit_position position;
	uint64_t mark; /* of what was read, to notice a file that was written anew */
	bool complained;
};

struct jit_names {
	struct source dump, map;
};

struct jit_names *jit_names_create(void)
{
	struct jit_names *names = mem_alloc(sizeof(*names));

	names->dump = (struct source){ .read = jitdump_read, .largest = JIT_LARGEST_DUMP };
	names->map = (struct source){ .read = perf_map_read, .largest = JIT_LARGEST_MAP };
	code_map_init(&names->dump.map);
	code_map_init(&names->map.map);
	return names;
}

void jit_names_destroy(struct jit_names *names)
{
	if (!names)
		return;
	code_map_deinit(&names->dump.map);
	code_map_deinit(&names->map.map);
	free(names);
}

static void complain(struct source *source, const char *path, const char *cause)
{
	if (!source->complained)
		notice("cannot take the names of generated code from %s: %s", path, cause);
	source->complained = true;
}

static void forget(struct source *source)
{
	code_map_deinit(&source->map);
	code_map_init(&source->map);
	source->position = (struct jit_position){ 0 };
}

/* Runtimes leave their files behind, and PIDs are reused: in a container, at every start. */
static bool is_of_its_lifetime(const struct stat *status, const struct jit_process *process)
{
	__int128 written = (__int128)status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec -
			   clock_read(CLOCK_REALTIME) + clock_now();

	return (!process->started || written + TIME_SLACK >= process->started) &&
	       (!process->ended || written - TIME_SLACK <= process->ended);
}

static const char *objection(const struct stat *status, const struct jit_process *process)
{
	if (status->st_uid != process->owner && status->st_uid != 0)
		return "it belongs to neither the process's user nor root";
	if (status->st_nlink > 1)
		return "it is a hard link";
	return NULL;
}

/* A hash of the inode and of the bytes before `offset`. */
static uint64_t mark_at(int fd, const struct stat *status, uint64_t offset)
{
	char tail[512];
	size_t size = offset < sizeof(tail) ? offset : sizeof(tail);
	ssize_t got = pread(fd, tail, size, (off_t)(offset - size));

	return hash_bytes(status->st_ino, tail, got > 0 ? (size_t)got : 0);
}

static void refresh_source(struct source *source, int folder, const char *path, const struct jit_process *process)
{
	struct stat status;

	if (folder < 0)
		return;
	AUTO_CLOSE int located = safe_locate_without_links(folder, basename(path));
	AUTO_CLOSE int fd = safe_reopen(located);
	if (fd < 0 || fstat(fd, &status) != 0) {
		if (errno == ELOOP)
			complain(source, path, "it is a symbolic link");
		else if (errno != ENOENT)
			complain(source, path, errno == EINVAL ? "it is not a regular file" : strerror(errno));
		return;
	}
	if (!is_of_its_lifetime(&status, process))
		return;
	const char *cause = objection(&status, process);
	if (cause) {
		complain(source, path, cause);
		return;
	}
	if ((uint64_t)status.st_size > source->largest) {
		AUTO_FREE char *limit = mem_printf("it is larger than %s", text_bytes((double)source->largest).text);

		complain(source, path, limit);
		forget(source);
		return;
	}
	/* A JVM replaces its map each time that it is asked for one. */
	if (source->position.offset && mark_at(fd, &status, source->position.offset) != source->mark)
		forget(source);
	if (!source->read(fd, (uint64_t)status.st_size, &source->position, &source->map))
		complain(source, path, source->position.offset ? "its end is damaged" : "it is not a jitdump file");
	if (source->map.full)
		complain(source, path, "it has more than 4 million entries or 128 MiB of names");
	source->mark = mark_at(fd, &status, source->position.offset);
}

void jit_names_refresh(struct jit_names *names, const struct jit_process *process)
{
	char path[32];

	if (process->dump_path)
		refresh_source(&names->dump, process->dump_folder, process->dump_path, process);
	snprintf(path, sizeof(path), JIT_MAP_FOLDER "/perf-%u.map", process->pid);
	refresh_source(&names->map, process->map_folder, path, process);
}

const char *jit_names_find(const struct jit_names *names, uint64_t address, uint64_t time)
{
	const char *name = code_map_find(&names->dump.map, address, time);

	return name ? name : code_map_find(&names->map.map, address, time);
}

bool jit_names_exist(const struct jit_names *names)
{
	return names->dump.map.entries.len || names->map.map.entries.len;
}

bool jit_is_dump_path(const char *path)
{
	const char *name = strrchr(path, '/');

	if (!name || !text_starts_with(name, "/jit-"))
		return false;
	name += strlen("/jit-");
	size_t digits = strspn(name, "0123456789");
	return digits && strcmp(name + digits, ".dump") == 0;
}
