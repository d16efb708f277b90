#include "runtimes/perfmap/jit.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "runtimes/perfmap/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* Some file systems keep times in whole seconds. */
#define TIME_SLACK ((int64_t)NS_PER_S)
/* A runtime that was writing this lately is taken to have more in its buffer, which it writes in whole blocks. */
#define FLUSH_TIME NS_PER_S
enum { BLOCK = 4096 };
/* Bytes of memory for each of a map's, at worst. */
enum { MAP_EXPANSION = 4 };

struct source {
	jit_reader *read;
	uint64_t largest;
	struct code_map map;
	struct jit_position position;
	uint64_t mark; /* of what was read, to notice a file that was written anew */
	struct growth_steps steps;
	uint64_t last_read;
	bool is_unflushed, complained;
};

struct jit_names {
	struct source dump, map;
	struct table regions; /* of the expected addresses */
	size_t regions_read; /* how many there were when the map was last read */
};

struct jit_names *jit_names_create(void)
{
	struct jit_names *names = mem_alloc(sizeof(*names));

	names->dump = (struct source){ .read = jitdump_read, .largest = JIT_LARGEST_DUMP };
	names->map = (struct source){ .read = perf_map_read, .largest = JIT_LARGEST_MAP };
	names->regions = TABLE_OF_KEYS(uint64_t);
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
	vec_free(&names->map.steps);
	table_deinit(&names->regions);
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
	const struct table *regions = source->map.regions;

	code_map_deinit(&source->map);
	code_map_init(&source->map);
	source->map.regions = regions;
	source->last_read = 0;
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
	ssize_t got = wary_read(fd, tail, size, offset - size);

	return hash_bytes(status->st_ino, tail, got > 0 ? (size_t)got : 0);
}

static bool read_until(struct source *source, int fd, uint64_t size, struct interval written)
{
	source->position.written = written;
	return source->read(fd, size, &source->position, &source->map);
}

/* What no step covers came after the last one, or after the last reading. */
static bool read_in_steps(struct source *source, int fd, uint64_t size)
{
	uint64_t since = source->last_read;

	vec_each (step, &source->steps) {
		if (step->size <= source->position.offset || step->size > size)
			continue;
		read_until(source, fd, step->size - 1, step->written);
		read_until(source, fd, step->size, (struct interval){ step->last_line_from, step->written.until });
		since = step->last_line_from;
	}
	return read_until(source, fd, size, (struct interval){ since, clock_now() });
}

static void refresh_source(struct source *source, int folder, const char *path, const struct jit_process *process,
			   size_t room)
{
	uint64_t began = clock_now();
	struct stat status;

	if (folder < 0)
		return;
	AUTO_CLOSE int located = safe_locate_without_links(folder, basename(path));
	AUTO_CLOSE int fd = safe_reopen(located);
	if (fd < 0 || wary_stat(fd, &status) != 0) {
		if (errno == ELOOP)
			complain(source, path, "it is a symbolic link");
		else if (errno == ETIMEDOUT)
			complain(source, path, WARY_NO_ANSWER);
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
	source->map.most_bytes = code_map_bytes(&source->map) + room;
	if (!read_in_steps(source, fd, (uint64_t)status.st_size))
		complain(source, path, source->position.offset ? "its end is damaged" : "it is not a jitdump file");
	if (source->map.full)
		complain(source, path, "the names of all processes together would take too much memory");
	source->mark = mark_at(fd, &status, source->position.offset);
	source->last_read = began;
	source->is_unflushed = source->position.offset < (uint64_t)status.st_size || status.st_size % BLOCK == 0;
}

static char *map_path(const struct jit_process *process)
{
	return mem_printf(JIT_MAP_FOLDER "/perf-%u.map", process->pid);
}

void jit_look_at_map(const struct jit_process *process)
{
	AUTO_FREE char *path = map_path(process);
	uint64_t began = clock_now();
	struct stat status;
	bool exists = wary_stat_at(process->map_folder, basename(path), &status, AT_SYMLINK_NOFOLLOW) == 0;

	growth_note(process->growth, exists ? &status : NULL, began);
}

void jit_names_expect(struct jit_names *names, uint64_t address)
{
	table_insert(&names->regions, &(uint64_t){ address >> CODE_MAP_REGION_SHIFT }, NULL);
}

bool jit_names_are_lacking(const struct jit_names *names)
{
	return names->map.map.regions && names->regions.len > names->regions_read;
}

size_t jit_names_bytes(const struct jit_names *names)
{
	return code_map_bytes(&names->dump.map) + code_map_bytes(&names->map.map);
}

void jit_names_refresh(struct jit_names *names, const struct jit_process *process, size_t room)
{
	AUTO_FREE char *path = map_path(process);
	struct source *map = &names->map;

	if (process->dump_path)
		refresh_source(&names->dump, process->dump_folder, process->dump_path, process, room);
	jit_look_at_map(process);
	growth_take(process->growth, &map->steps);
	uint64_t size = map->steps.len ? vec_last(&map->steps).size : 0;
	bool is_too_large = size * MAP_EXPANSION > (code_map_bytes(&map->map) + room) / 2;
	if (jit_names_are_lacking(names) || (is_too_large && !map->map.regions)) {
		map->map.regions = &names->regions;
		forget(map);
	}
	names->regions_read = names->regions.len;
	refresh_source(map, process->map_folder, path, process, room);
}

const char *jit_names_find(const struct jit_names *names, uint64_t address, struct interval when, enum jit_doubt *doubt)
{
	const struct source *dump = &names->dump;
	bool varies;
	const char *name = code_map_find(&dump->map, address, when, &varies);
	bool is_unflushed = name && dump->is_unflushed && when.until > dump->position.newest &&
			    when.from < dump->position.newest + FLUSH_TIME;

	if (!name && !varies)
		name = code_map_find(&names->map.map, address, when, &varies);
	*doubt = varies ? JIT_VARIES : is_unflushed ? JIT_UNFLUSHED : JIT_CERTAIN;
	return name;
}

bool jit_names_exist(const struct jit_names *names)
{
	return names->dump.map.entries.len || names->map.position.offset;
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
