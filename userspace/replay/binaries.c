#include "replay/binaries.h"

#include "base/safe_open.h"
#include "base/text.h"
#include "elf/debug_files.h"
#include "process/image.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

enum { MISSING_SHOWN = 5 };

uint32_t binaries_add(struct binaries *binaries, const struct binary_name *name)
{
	AUTO_FREE struct origin *origin =
		origin_create(profile_string(binaries->reading->profile, name->path), &(struct inode_name){ 0 }, 0);
	struct binary_name key = *name;

	if (!binaries->all.key_size)
		binaries->all = TABLE(struct binary_name, struct binary);
	if (origin->kind == ORIGIN_ANONYMOUS)
		key = (struct binary_name){ .pid = name->pid };
	else
		key.pid = 0;
	uint32_t number = table_insert(&binaries->all, &key, NULL);
	((struct binary *)table_value(&binaries->all, number))->is_anonymous = origin->kind == ORIGIN_ANONYMOUS;
	return number;
}

bool binaries_are_local(const struct binaries *binaries, bool is_same_kernel)
{
	const struct profile *profile = binaries->reading->profile;
	const struct perf_file *recording = binaries->recording;
	struct utsname here;

	return uname(&here) == 0 && strcmp(here.nodename, profile_string(profile, recording->host)) == 0 &&
	       (!is_same_kernel || strcmp(here.release, profile_string(profile, recording->release)) == 0);
}

char *binaries_cached_path(const struct perf_build_id *id, const char *name)
{
	AUTO_FREE char *folder = debug_files_perf_cache(build_id_from_bytes(id->bytes, id->size).hex);

	return folder ? mem_printf("%s/%s", folder, name) : mem_string("");
}

bool binaries_id_matches(const struct perf_build_id *id, const char *hex)
{
	struct build_id text = build_id_from_bytes(id->bytes, id->size);
	size_t size = strlen(hex);

	return size && text_starts_with(text.hex, hex) && !text.hex[size + strspn(text.hex + size, "0")];
}

/* The build ID will show what it is, so any link may be followed. */
static int open_regular(const char *path)
{
	AUTO_CLOSE int located = safe_locate(-1, path);

	return safe_reopen(located);
}

static struct file *take_if_built_so(int fd, const char *label, const struct perf_build_id *id)
{
	struct file *file = fd >= 0 && binaries_id_matches(id, elf_file_identify(fd).hex)
				    ? file_create(fd, label, NULL, false)
				    : NULL;

	fd_close_at(&fd);
	return file;
}

/* Only a whole program will do: a debug file has neither the code nor the offsets. */
static int open_among_debug_files(struct binaries *binaries, const char *path, const struct perf_build_id *id)
{
	struct elf_file wanted = { .path = (char *)path,
				   .fd = -1,
				   .build_id = build_id_from_bytes(id->bytes, id->size) };

	if (!binaries->options->debug_dirs.len)
		return -1;
	if (!binaries->places)
		binaries->places = debug_places_create_quietly(&binaries->options->debug_dirs, NULL);
	struct debug_search search = debug_files_find_by_id(binaries->places, &wanted);
	AUTO(elf_file) elf = search.found;
	error_destroy(search.problem);
	return elf && elf_file_has_sections(elf) ? fcntl(elf_file_descriptor(elf), F_DUPFD_CLOEXEC, 0) : -1;
}

static struct file *find_by_id(struct binaries *binaries, const char *path, const struct perf_build_id *id)
{
	AUTO_FREE char *cached = binaries_cached_path(id, *path == '[' ? "vdso" : "elf");
	struct file *own_vdso = strcmp(path, "[vdso]") == 0 ? file_from_vdso() : NULL;
	struct file *file = take_if_built_so(own_vdso ? file_open(own_vdso) : open_regular(path), path, id);

	file_release(own_vdso);
	file = file ? file : take_if_built_so(open_regular(cached), path, id);
	return file ? file : take_if_built_so(open_among_debug_files(binaries, path, id), path, id);
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* A linker's new file often gets the old one's inode number, but not its generation. A file that is written over keeps
 * both, and only its times tell. perf's cache makes hard links, which change one of those. */
static bool is_same_inode(const struct binaries *binaries, int fd, const struct binary_name *name)
{
	const struct stat *recording = &binaries->recording->status;
	struct stat status;
	long generation = 0;

	if (fstat(fd, &status) != 0 || status.st_ino != name->inode)
		return false;
	if (name->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	    (uint32_t)generation != (uint32_t)name->generation)
		return false;
	return !recording->st_ino || (!is_later(status.st_mtim, recording->st_mtim) &&
				      (status.st_nlink > 1 || !is_later(status.st_ctim, recording->st_mtim)));
}

static void seek(struct binaries *binaries, const struct binary_name *name, struct binary *binary)
{
	struct profile *profile = binaries->reading->profile;
	const char *path = profile_string(profile, name->path);
	const struct perf_build_id *listed = table_get(&binaries->recording->build_ids, &name->path);
	const struct perf_build_id *id = name->build_id.size || !listed ? &name->build_id : listed;

	if (id->size >= 2) {
		binary->build_id = profile_add_string(profile, build_id_from_bytes(id->bytes, id->size).hex);
		binary->file = find_by_id(binaries, path, id);
	} else if (strcmp(path, "[vdso]") == 0) {
		binary->file = binaries_are_local(binaries, true) ? file_from_vdso() : NULL;
	} else if (*path == '/' && (!binaries->recording->host || binaries_are_local(binaries, false))) {
		/* A file that perf did not finish names no host, and the inode alone must do. */
		AUTO_CLOSE int fd = open_regular(path);

		binary->is_by_inode = fd >= 0 && is_same_inode(binaries, fd, name);
		binary->file = binary->is_by_inode ? file_create(fd, path, NULL, false) : NULL;
	}
}

const struct binary *binaries_get(struct binaries *binaries, uint32_t number)
{
	struct binary *binary = table_value(&binaries->all, number);

	if (!binary->was_sought && !binary->is_anonymous)
		seek(binaries, table_key(&binaries->all, number), binary);
	binary->was_sought = true;
	return binary;
}

void binaries_report(const struct binaries *binaries)
{
	struct profile *profile = binaries->reading->profile;
	size_t missing = 0;

	for (size_t i = 0; i < binaries->all.len; i++) {
		const struct binary *binary = table_value(&binaries->all, i);
		const char *path =
			profile_string(profile, ((const struct binary_name *)table_key(&binaries->all, i))->path);

		if (binary->is_by_inode && !binaries->recording->status.st_ino)
			profile_add_once(profile, &profile->info.notes,
					 "Binaries that have no build ID in the recording were known by their inodes "
					 "alone. 'perf record --buildid-mmap' leaves no doubt.");
		if (!binary->was_sought || binary->is_anonymous || binary->file || missing++ >= MISSING_SHOWN)
			continue;
		if (binary->build_id)
			reading_warn(binaries->reading,
				     "no file here is the build %s of %s: unpack what 'perf archive' makes into "
				     "~/.debug, or "
				     "give --debug-dir",
				     profile_string(profile, binary->build_id), path);
		else
			reading_warn(binaries->reading,
				     "it has no build ID for %s, and no file here is sure to be the same: record with "
				     "--buildid-mmap",
				     path);
	}
	if (missing > MISSING_SHOWN)
		reading_warn(binaries->reading, "%zu more binaries were not found", missing - MISSING_SHOWN);
}

void binaries_deinit(struct binaries *binaries)
{
	for (size_t i = 0; i < binaries->all.len; i++)
		file_release(((struct binary *)table_value(&binaries->all, i))->file);
	table_deinit(&binaries->all);
	debug_places_destroy(binaries->places);
}
