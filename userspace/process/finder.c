#include "process/finder.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "base/table.h"
#include "base/text.h"
#include "process/procfs.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum { COPY_AGE_SECONDS = 3600, COPY_FILE_LIMIT = 4 << 20, COPY_TOTAL_LIMIT = 16 << 20 };
enum { TARGET_COPY_FILE_LIMIT = 32 << 20, TARGET_COPY_TOTAL_LIMIT = 64 << 20 };
enum { MOST_ANCESTORS = 8, MOST_UNUSED_FILES = 4096 };

/* One version of one file, by stat. */
struct version {
	uint64_t device, inode, size, modified;
};

struct known_file {
	struct file *file;
	uint64_t last_used, copied_size;
};

/* What a mapping says of its file. It stands in for stat once the process has gone. */
struct alias {
	struct inode_name name;
	uint64_t path_hash;
};

struct finder {
	struct table files; /* struct version -> struct known_file */
	struct table aliases; /* struct alias -> struct version */
	struct table searched_namespaces;
	struct root_set roots;
	struct file *vdso;
	uint64_t copied_size;
	bool has_few_targets;
};

struct search {
	struct finder *finder;
	struct image *image;
	uint32_t task;
	uint64_t mount_namespace;
};

struct finder *finder_create(bool has_few_targets)
{
	struct finder *finder = mem_alloc(sizeof(*finder));

	finder->files = TABLE(struct version, struct known_file);
	finder->aliases = TABLE(struct alias, struct version);
	finder->searched_namespaces = TABLE_OF_KEYS(uint64_t);
	finder->vdso = file_from_vdso();
	finder->has_few_targets = has_few_targets;
	return finder;
}

void finder_destroy(struct finder *finder)
{
	if (!finder)
		return;
	for (size_t i = 0; i < finder->files.len; i++)
		file_release(((struct known_file *)table_value(&finder->files, i))->file);
	table_deinit(&finder->files);
	table_deinit(&finder->aliases);
	table_deinit(&finder->searched_namespaces);
	root_set_deinit(&finder->roots);
	file_release(finder->vdso);
	free(finder);
}

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static struct version version_of(const struct stat *status)
{
	return (struct version){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
				 nanoseconds(status->st_mtim) };
}

static struct alias alias_of(const struct origin *origin)
{
	return (struct alias){ origin->name, hash_bytes(0, origin->path, strlen(origin->path)) };
}

static struct file *use(struct known_file *known)
{
	known->last_used = clock_now();
	return file_retain(known->file);
}

/* Package managers replace a file by renaming, which leaves the old one to us. */
static bool is_packaged(const char *path)
{
	return (text_starts_with(path, "/usr/") && !text_starts_with(path, "/usr/local/")) ||
	       text_starts_with(path, "/lib") || text_starts_with(path, "/bin/") || text_starts_with(path, "/sbin/");
}

/* cp overwrites a file in place, perhaps before its names are read. That is likely for the user's own programs, and
 * for a file that was written lately. */
static bool deserves_copy(const struct finder *finder, const struct stat *status, const char *path)
{
	uint64_t total = finder->copied_size + (uint64_t)status->st_size;

	if (!status->st_nlink)
		return false;
	if (finder->has_few_targets && !is_packaged(path))
		return status->st_size <= TARGET_COPY_FILE_LIMIT && total <= TARGET_COPY_TOTAL_LIMIT;
	return status->st_ctime + COPY_AGE_SECONDS > time(NULL) && status->st_size <= COPY_FILE_LIMIT &&
	       total <= COPY_TOTAL_LIMIT;
}

static struct file *adopt(struct finder *finder, int located, const struct stat *status, const struct origin *origin,
			  struct root *root)
{
	struct version version = version_of(status);
	struct alias alias = alias_of(origin);
	struct known_file *known = table_get(&finder->files, &version);

	if (!known) {
		AUTO_CLOSE int fd = safe_reopen(located);
		bool copy = deserves_copy(finder, status, origin->path);

		if (fd < 0)
			return NULL;
		known = table_put(&finder->files, &version, NULL);
		known->file = file_create(fd, origin->path, root, copy);
		known->copied_size = copy ? version.size : 0;
		finder->copied_size += known->copied_size;
	}
	*(struct version *)table_put(&finder->aliases, &alias, NULL) = version;
	return use(known);
}

static long file_system(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) == 0 ? status.f_type : 0;
}

/* Overlayfs may put the number of the layer in the high bits. */
static bool same_inode_number(const struct stat *status, const struct origin *origin)
{
	return (uint32_t)status->st_ino == (uint32_t)origin->name.inode;
}

/* True if a file with this modification time has been written since it was mapped. */
static bool written_since(uint64_t modified, const struct origin *origin)
{
	uint64_t now = clock_read(CLOCK_REALTIME);

	return origin->mapped_at && modified <= now && now - modified < clock_now() - origin->mapped_at;
}

/* An inode number that was freed and used again has another generation. */
static bool same_generation(int located, const struct origin *origin)
{
	if (!origin->name.generation)
		return true;
	AUTO_CLOSE int fd = safe_reopen(located);
	long generation = 0;
	return fd < 0 || ioctl(fd, FS_IOC_GETVERSION, &generation) != 0 ||
	       (uint32_t)generation == (uint32_t)origin->name.generation;
}

static struct file *through_process(const struct search *search, const struct mapping *mapping)
{
	const struct origin *origin = mapping->origin;
	struct stat status;
	char path[80];

	snprintf(path, sizeof(path), "/proc/%u/map_files/%lx-%lx", search->task, mapping->start, mapping->end);
	AUTO_CLOSE int located = open(path, O_PATH | O_CLOEXEC);
	if (located < 0 || fstat(located, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	/* Something else may be mapped there by now. A file that overlayfs has copied up shows its old number. */
	if (!same_inode_number(&status, origin) &&
	    (mapping->died != TIME_NEVER || file_system(located) != OVERLAYFS_SUPER_MAGIC))
		return NULL;
	if (mapping->died != TIME_NEVER &&
	    (written_since(nanoseconds(status.st_mtim), origin) || !same_generation(located, origin)))
		return NULL;
	return adopt(search->finder, located, &status, origin, search->image->root);
}

/* Any root is safe to try, because the file must prove to be the mapped one. */
static struct file *through_root(struct finder *finder, struct root *root, const struct origin *origin)
{
	AUTO_CLOSE int located = safe_locate(root ? root->fd : -1, origin->path);
	struct stat status;

	if (located < 0 || fstat(located, &status) != 0 || !S_ISREG(status.st_mode) ||
	    !same_inode_number(&status, origin))
		return NULL;
	if (status.st_dev != origin->name.device) {
		long type = file_system(located);

		if (type != OVERLAYFS_SUPER_MAGIC && type != BTRFS_SUPER_MAGIC)
			return NULL;
	}
	/* No process vouches for the content, and cp -p sets the time of modification back. */
	if (written_since(nanoseconds(status.st_ctim), origin) || !same_generation(located, origin))
		return NULL;
	return adopt(finder, located, &status, origin, root);
}

static struct file *through_alias(struct finder *finder, const struct origin *origin)
{
	struct alias alias = alias_of(origin);
	const struct version *version = table_get(&finder->aliases, &alias);
	struct known_file *known = version ? table_get(&finder->files, version) : NULL;

	if (!known || written_since(version->modified, origin))
		return NULL;
	/* Rewritten in place: we cannot tell whether before or after this mapping was made. */
	AUTO_CLOSE int fd = file_open_original(known->file);
	return fd >= 0 ? use(known) : NULL;
}

static struct file *through_ancestors(const struct search *search, const struct origin *origin)
{
	struct image *image = search->image;
	struct file *file = NULL;

	for (int depth = 0; !file && image && depth < MOST_ANCESTORS; depth++, image = image->parent) {
		if (!image->root)
			image->root = root_retain(root_set_find(&search->finder->roots, image->pid));
		if (image->root)
			file = through_root(search->finder, image->root, origin);
	}
	return file;
}

static void add_roots_of_namespace(struct finder *finder, uint64_t mount_namespace)
{
	AUTO_VEC struct u32_vec pids = { 0 };
	bool first_time;

	table_insert(&finder->searched_namespaces, &mount_namespace, &first_time);
	if (!first_time || !mount_namespace)
		return;
	procfs_list("/proc", &pids);
	vec_each (pid, &pids) {
		if (procfs_mount_namespace(*pid) == mount_namespace)
			root_set_find(&finder->roots, *pid);
	}
}

static struct file *through_strangers(const struct search *search, const struct origin *origin)
{
	struct finder *finder = search->finder;
	struct file *file = through_root(finder, NULL, origin);

	if (!file)
		add_roots_of_namespace(finder, search->mount_namespace);
	for (size_t i = 0; !file && i < finder->roots.len; i++)
		file = through_root(finder, finder->roots.items[i], origin);
	return file;
}

static struct file *find(const struct search *search, const struct mapping *mapping)
{
	const struct origin *origin = mapping->origin;
	struct file *file = NULL;

	/* A 32-bit process has another vDSO. */
	if (origin->kind == ORIGIN_VDSO && search->finder->vdso && mapping->start > UINT32_MAX)
		return file_retain(search->finder->vdso);
	if (origin->kind == ORIGIN_FILE) {
		file = through_process(search, mapping);
		file = file ? file : through_alias(search->finder, origin);
		file = file ? file : through_ancestors(search, origin);
		file = file ? file : through_strangers(search, origin);
	}
	return file ? file : file_create(-1, origin->path, NULL, false);
}

static void open_each(const struct search *search, const struct mapping_vec *mappings)
{
	vec_each (mapping, mappings) {
		if (mapping->origin->file || mapping->origin->kind == ORIGIN_ANONYMOUS)
			continue;
		mapping->origin->file = find(search, mapping);
		file_count_mapping(mapping->origin->file, 1);
	}
}

void finder_open_all(struct finder *finder, struct image *image, uint32_t task, uint64_t mount_namespace)
{
	struct search search = { finder, image, task, mount_namespace };
	struct root *root = root_set_find(&finder->roots, task);

	if (!root) {
		search.task = procfs_live_thread(image->pid, 0);
		root = search.task ? root_set_find(&finder->roots, search.task) : NULL;
	}
	if (root) {
		root_release(image->root);
		image->root = root_retain(root);
	}
	open_each(&search, &image->live);
	open_each(&search, &image->past);
	image->has_unopened = false;
}

struct file *finder_open_path(struct finder *finder, const char *path)
{
	AUTO_FREE char *absolute = realpath(path, NULL);
	AUTO_CLOSE int located = absolute ? safe_locate(-1, absolute) : -1;
	struct stat status;

	if (located < 0 || fstat(located, &status) != 0)
		return NULL;
	struct origin *origin = origin_create(absolute, &(struct inode_name){ status.st_dev, status.st_ino }, 0);
	struct file *file = adopt(finder, located, &status, origin, NULL);
	origin_release(origin);
	return file;
}

void finder_forget_before(struct finder *finder, uint64_t time)
{
	for (size_t i = finder->files.len; i-- > 0;) {
		struct known_file *known = table_value(&finder->files, i);
		struct version version = *(const struct version *)table_key(&finder->files, i);

		if (file_is_mapped(known->file))
			known->last_used = clock_now();
		if (file_is_mapped(known->file) || (known->last_used >= time && finder->files.len <= MOST_UNUSED_FILES))
			continue;
		finder->copied_size -= known->copied_size;
		file_release(known->file);
		table_remove(&finder->files, &version);
	}
	for (size_t i = finder->aliases.len; i-- > 0;) {
		struct alias alias = *(const struct alias *)table_key(&finder->aliases, i);

		if (!table_get(&finder->files, table_value(&finder->aliases, i)))
			table_remove(&finder->aliases, &alias);
	}
	table_deinit(&finder->searched_namespaces);
	root_set_trim(&finder->roots);
}
