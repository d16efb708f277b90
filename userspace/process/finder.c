#include "process/finder.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "process/file_cache.h"
#include "process/procfs.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

/* A process this young may end at any moment, and has had no time to get stuck. */
#define YOUTH (50 * NS_PER_MS)
enum { MOST_ANCESTORS = 8 };

struct finder {
	struct file_cache cache;
	struct table searched_namespaces;
	struct root_set roots;
	struct file *vdso;
};

struct search {
	struct finder *finder;
	struct image *image;
	uint32_t task;
	uint64_t mount_namespace;
	bool has_visited;
};

struct finder *finder_create(bool has_few_targets)
{
	struct finder *finder = mem_alloc(sizeof(*finder));

	file_cache_init(&finder->cache, has_few_targets);
	finder->searched_namespaces = TABLE_OF_KEYS(uint64_t);
	finder->vdso = file_from_vdso();
	return finder;
}

void finder_destroy(struct finder *finder)
{
	if (!finder)
		return;
	file_cache_deinit(&finder->cache);
	table_deinit(&finder->searched_namespaces);
	root_set_deinit(&finder->roots);
	file_release(finder->vdso);
	free(finder);
}

/* Its type, if it is a local one. */
static long file_system(int fd)
{
	struct statfs status;

	return !wary_risk_of(fd) && fstatfs(fd, &status) == 0 ? status.f_type : 0;
}

/* Overlayfs may put the number of the layer in the high bits. */
static bool same_inode_number(const struct stat *status, const struct origin *origin)
{
	return (uint32_t)status->st_ino == (uint32_t)origin->name.inode;
}

/* An inode number that was freed and used again has another generation. */
static bool same_generation(int located, const struct origin *origin)
{
	if (!origin->name.generation)
		return true;
	AUTO_CLOSE int fd = safe_reopen(located);
	long generation = 0;
	struct wary_call call = { SYS_ioctl, { fd, FS_IOC_GETVERSION, (long)&generation }, 2, sizeof(generation) };
	return fd < 0 || wary_call(wary_risk_of(fd), &call) != 0 ||
	       (uint32_t)generation == (uint32_t)origin->name.generation;
}

static int locate_mapped(const struct search *search, const struct mapping *mapping)
{
	char path[80];

	if (clock_now() - search->image->born > YOUTH && !procfs_answers(search->task))
		return -1;
	snprintf(path, sizeof(path), "/proc/%u/map_files/%lx-%lx", search->task, mapping->start, mapping->end);
	int located = open(path, O_PATH | O_CLOEXEC);
	wary_risk_of(located);
	return located;
}

static struct file *through_process(const struct search *search, const struct mapping *mapping)
{
	const struct origin *origin = mapping->origin;
	AUTO_CLOSE int located = locate_mapped(search, mapping);
	struct stat status;

	if (located < 0 || wary_stat(located, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	/* Something else may be mapped there by now. A file that overlayfs has copied up shows its old number. */
	if (!same_inode_number(&status, origin) &&
	    (mapping->died != TIME_NEVER || file_system(located) != OVERLAYFS_SUPER_MAGIC))
		return NULL;
	if (mapping->died != TIME_NEVER &&
	    (origin_is_older(origin, clock_nanoseconds(status.st_mtim)) || !same_generation(located, origin)))
		return NULL;
	return file_cache_adopt(&search->finder->cache, located, &status, origin, search->image->root,
				search->image->root_mount);
}

/* Any root is safe to try, because the file must prove to be the mapped one. On overlayfs and btrfs, stat gives another
 * device than the mapping, and other containers and snapshots have the same inode numbers. There the proof is that the
 * path leads through the process's own mounts. */
static struct file *through_root(const struct search *search, struct root *root, const struct origin *origin)
{
	AUTO_CLOSE int located = root ? safe_locate(root->fd, origin->path) : -1;
	struct stat status;

	if (located < 0 || wary_stat(located, &status) != 0 || !S_ISREG(status.st_mode) ||
	    !same_inode_number(&status, origin))
		return NULL;
	if (status.st_dev != origin->name.device) {
		long type = file_system(located);

		if ((type != OVERLAYFS_SUPER_MAGIC && type != BTRFS_SUPER_MAGIC) ||
		    root->mount != search->image->root_mount)
			return NULL;
	}
	/* No process vouches for the content, and cp -p sets the time of modification back. */
	if (origin_is_older(origin, clock_nanoseconds(status.st_ctim)) || !same_generation(located, origin))
		return NULL;
	return file_cache_adopt(&search->finder->cache, located, &status, origin, root, search->image->root_mount);
}

static struct file *through_ancestors(const struct search *search, const struct origin *origin)
{
	struct image *image = search->image;
	struct file *file = NULL;

	for (int depth = 0; !file && image && depth < MOST_ANCESTORS; depth++, image = image->parent) {
		if (!image->root)
			image->root = root_retain(root_set_find(&search->finder->roots, image->pid));
		if (image->root)
			file = through_root(search, image->root, origin);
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
	struct file *file = through_root(search, root_set_find(&finder->roots, (uint32_t)getpid()), origin);

	if (!file)
		add_roots_of_namespace(finder, search->mount_namespace);
	for (size_t i = 0; !file && i < finder->roots.len; i++)
		file = through_root(search, finder->roots.items[i], origin);
	return file;
}

/* Finds the process's root, and a thread that is still alive. */
static void visit_process(struct search *search)
{
	struct image *image = search->image;

	if (search->has_visited)
		return;
	search->has_visited = true;
	struct root *root = root_set_find(&search->finder->roots, search->task);
	if (!root) {
		search->task = procfs_live_thread(image->pid, 0);
		root = search->task ? root_set_find(&search->finder->roots, search->task) : NULL;
	}
	if (root) {
		root_release(image->root);
		image->root = root_retain(root);
		image->root_mount = image->root_mount ?: (uint32_t)root->mount;
	}
}

static struct file *find(struct search *search, const struct mapping *mapping)
{
	const struct origin *origin = mapping->origin;
	struct file *file = origin->kind == ORIGIN_FILE ? file_cache_recognize(&search->finder->cache, origin) : NULL;

	/* A 32-bit process has another vDSO. */
	if (origin->kind == ORIGIN_VDSO && search->finder->vdso && mapping->start > UINT32_MAX)
		return file_retain(search->finder->vdso);
	if (origin->kind == ORIGIN_FILE && !file) {
		visit_process(search);
		file = through_process(search, mapping);
		file = file ? file : file_cache_recall(&search->finder->cache, origin, search->image->root_mount);
		file = file ? file : through_ancestors(search, origin);
		file = file ? file : through_strangers(search, origin);
	}
	return file ? file : file_create(-1, origin->path, NULL, false);
}

/* A JIT that may not have writable code maps a memfd or another file twice. A loader maps its files privately. */
static bool holds_generated_code(struct search *search, const struct mapping *mapping)
{
	const struct origin *origin = mapping->origin;
	char magic[SELFMAG];

	if (origin->kind != ORIGIN_FILE || origin->file ||
	    (!origin->is_shared && !text_starts_with(origin->path, "/memfd:")))
		return false;
	visit_process(search);
	AUTO_CLOSE int located = locate_mapped(search, mapping);
	AUTO_CLOSE int fd = safe_reopen(located);
	if (fd < 0 || wary_read(fd, magic, sizeof(magic), 0) != sizeof(magic))
		return origin->is_shared;
	return memcmp(magic, ELFMAG, sizeof(magic)) != 0;
}

static void open_each(struct search *search, const struct mapping_vec *mappings)
{
	vec_each (mapping, mappings) {
		struct mapping wanted = *mapping;

		if (holds_generated_code(search, mapping))
			mapping->origin->kind = ORIGIN_ANONYMOUS;
		/* The names of generated code are in files under its root. */
		if (mapping->origin->kind == ORIGIN_ANONYMOUS) {
			visit_process(search);
			wanted.origin = mapping->origin->likeness;
		}
		if (!wanted.origin || wanted.origin->file)
			continue;
		wanted.origin->file = find(search, &wanted);
		file_count_mapping(wanted.origin->file, 1);
	}
}

void finder_open_all(struct finder *finder, struct image *image, uint32_t task, uint64_t mount_namespace)
{
	struct search search = { finder, image, task, mount_namespace };

	open_each(&search, &image->live);
	open_each(&search, &image->past);
	image->has_unopened = false;
}

struct file *finder_open_path(struct finder *finder, const char *path)
{
	AUTO_FREE char *absolute = realpath(path, NULL);
	AUTO_CLOSE int located = absolute ? safe_locate(-1, absolute) : -1;
	struct stat status;

	if (located < 0 || wary_stat(located, &status) != 0)
		return NULL;
	struct origin *origin = origin_create(absolute, &(struct inode_name){ status.st_dev, status.st_ino }, 0);
	struct file *file = file_cache_adopt(&finder->cache, located, &status, origin, NULL, 0);
	origin_release(origin);
	return file;
}

void finder_forget_before(struct finder *finder, uint64_t time)
{
	file_cache_forget_before(&finder->cache, time);
	table_deinit(&finder->searched_namespaces);
	root_set_trim(&finder->roots);
}
