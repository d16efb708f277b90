#include "process/file_cache.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/safe_open.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

enum { COPY_AGE_SECONDS = 3600, COPY_FILE_LIMIT = 4 << 20, COPY_TOTAL_LIMIT = 16 << 20 };
enum { TARGET_COPY_FILE_LIMIT = 32 << 20, TARGET_COPY_TOTAL_LIMIT = 64 << 20 };
enum { MOST_UNUSED_FILES = 4096, MOST_WATCHED_FILES = 128 };

/* One version of one file, by stat. */
struct version {
	uint64_t device, inode, size, modified;
};

struct known_file {
	struct file *file;
	uint64_t last_used, copied_size;
	int watched; /* an O_PATH descriptor, for a file that process after process maps; or -1 */
};

/* What a mapping says of its file. It stands in for stat once the process has gone. */
struct alias {
	struct inode_name name;
	uint64_t path_hash;
	uint64_t root_mount; /* 0 where the name alone tells the file from those of other containers */
};

void file_cache_init(struct file_cache *cache, bool has_few_targets)
{
	size_t share = (size_t)getdtablesize() / 32;

	*cache = (struct file_cache){
		.files = TABLE(struct version, struct known_file),
		.aliases = TABLE(struct alias, struct version),
		.spare_descriptors = share < MOST_WATCHED_FILES ? share : MOST_WATCHED_FILES,
		.has_few_targets = has_few_targets,
	};
}

static void let_go(struct file_cache *cache, const struct known_file *known)
{
	cache->copied_size -= known->copied_size;
	cache->spare_descriptors += known->watched >= 0;
	fd_close_at(&known->watched);
	file_release(known->file);
}

void file_cache_deinit(struct file_cache *cache)
{
	for (size_t i = 0; i < cache->files.len; i++)
		let_go(cache, table_value(&cache->files, i));
	table_deinit(&cache->files);
	table_deinit(&cache->aliases);
}

static struct version version_of(const struct stat *status)
{
	return (struct version){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
				 clock_nanoseconds(status->st_mtim) };
}

static struct alias alias_of(const struct origin *origin, uint32_t root_mount)
{
	return (struct alias){ origin->name, hash_bytes(0, origin->path, strlen(origin->path)), root_mount };
}

static struct file *use(struct known_file *known)
{
	known->last_used = clock_now();
	return file_retain(known->file);
}

/* cp overwrites a file in place, perhaps before its names are read. That is likely for the user's own programs, and
 * for a file that was written lately. */
static bool deserves_copy(const struct file_cache *cache, const struct stat *status, const struct origin *origin)
{
	uint64_t total = cache->copied_size + (uint64_t)status->st_size;

	if (!status->st_nlink || total > budget_limit() / 4)
		return false;
	if (cache->has_few_targets && !origin_is_packaged(origin))
		return status->st_size <= TARGET_COPY_FILE_LIMIT && total <= TARGET_COPY_TOTAL_LIMIT;
	return status->st_ctime + COPY_AGE_SECONDS > time(NULL) && status->st_size <= COPY_FILE_LIMIT &&
	       total <= COPY_TOTAL_LIMIT;
}

struct file *file_cache_adopt(struct file_cache *cache, int located, const struct stat *status,
			      const struct origin *origin, struct root *root, uint32_t root_mount)
{
	struct version version = version_of(status);
	/* The snapshots of a btrfs share one device, which has no major number. */
	bool is_unique = status->st_dev == origin->name.device || major(origin->name.device);
	struct alias alias = alias_of(origin, is_unique ? 0 : root_mount ?: UINT32_MAX);
	struct known_file *known = table_get(&cache->files, &version);

	if (!known) {
		AUTO_CLOSE int fd = safe_reopen(located);
		bool copy = deserves_copy(cache, status, origin);

		if (fd < 0)
			return NULL;
		known = table_put(&cache->files, &version, NULL);
		known->file = file_create(fd, origin->path, root, copy);
		known->copied_size = copy ? version.size : 0;
		cache->copied_size += known->copied_size;
		known->watched = -1;
	} else if (known->watched < 0 && cache->spare_descriptors) {
		known->watched = fcntl(located, F_DUPFD_CLOEXEC, 0);
		cache->spare_descriptors -= known->watched >= 0;
	}
	*(struct version *)table_put(&cache->aliases, &alias, NULL) = version;
	return use(known);
}

struct file *file_cache_recall(struct file_cache *cache, const struct origin *origin, uint32_t root_mount)
{
	struct alias anywhere = alias_of(origin, 0), here = alias_of(origin, root_mount);
	const struct version *version = table_get(&cache->aliases, &anywhere) ?: table_get(&cache->aliases, &here);
	struct known_file *known = version ? table_get(&cache->files, version) : NULL;

	if (!known || origin_is_older(origin, version->modified))
		return NULL;
	/* Rewritten in place: we cannot tell whether before or after this mapping was made. */
	AUTO_CLOSE int fd = file_open_original(known->file);
	return fd >= 0 ? use(known) : NULL;
}

struct file *file_cache_recognize(struct file_cache *cache, const struct origin *origin)
{
	struct alias alias = alias_of(origin, 0);
	const struct version *version = table_get(&cache->aliases, &alias);
	struct known_file *known = version ? table_get(&cache->files, version) : NULL;
	struct stat status;

	if (!known || known->watched < 0 || version->device != origin->name.device ||
	    version->inode != origin->name.inode || wary_stat(known->watched, &status) != 0 ||
	    origin_is_older(origin, clock_nanoseconds(status.st_ctim)))
		return NULL;
	struct version now = version_of(&status);
	return memcmp(&now, version, sizeof(now)) == 0 ? use(known) : NULL;
}

void file_cache_forget_before(struct file_cache *cache, uint64_t time)
{
	for (size_t i = cache->files.len; i-- > 0;) {
		struct known_file *known = table_value(&cache->files, i);
		struct version version = *(const struct version *)table_key(&cache->files, i);

		if (file_is_mapped(known->file))
			known->last_used = clock_now();
		if (file_is_mapped(known->file) || (known->last_used >= time && cache->files.len <= MOST_UNUSED_FILES))
			continue;
		let_go(cache, known);
		table_remove(&cache->files, &version);
	}
	for (size_t i = cache->aliases.len; i-- > 0;) {
		struct alias alias = *(const struct alias *)table_key(&cache->aliases, i);

		if (!table_get(&cache->files, table_value(&cache->aliases, i)))
			table_remove(&cache->aliases, &alias);
	}
}
