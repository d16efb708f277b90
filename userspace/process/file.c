#include "process/file.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/pin.h"
#include "base/safe_open.h"
#include "elf/elf_file.h"
#include "process/root.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct file {
	atomic_uint references;
	atomic_int mappings;
	uint64_t id;
	char *path;
	struct root *root;
	struct pin original, copy;
	off_t size;
	struct timespec modified;
	uint64_t build_hash; /* of its build ID, or 0 */
};

static uint64_t hash_build(int fd)
{
	struct build_id id = elf_file_identify(fd);

	return id.hex[0] ? hash_bytes(0, id.hex, strlen(id.hex)) : 0;
}

/* A new time alone may come from touch(1); then the build ID decides. */
static bool is_unchanged(const struct file *file, int fd)
{
	struct stat status;

	if (wary_stat(fd, &status) != 0 || status.st_size != file->size)
		return false;
	if (status.st_mtim.tv_sec == file->modified.tv_sec && status.st_mtim.tv_nsec == file->modified.tv_nsec)
		return true;
	return file->build_hash && hash_build(fd) == file->build_hash;
}

static void copy_content(struct file *file, int fd)
{
	AUTO_CLOSE int copy = memfd_create("flametap", MFD_CLOEXEC);
	uint64_t risk = file->original.risk;
	off_t done = 0;

	for (long sent = 1; copy >= 0 && sent > 0 && done < file->size; done += sent)
		sent = wary_call(risk,
				 &(struct wary_call){ SYS_sendfile, { copy, fd, 0, MIN(file->size - done, 1 << 20) } });
	if (copy >= 0 && done == file->size && is_unchanged(file, fd))
		file->copy = pin_create(copy);
}

struct file *file_create(int fd, const char *path, struct root *root, bool keep_copy)
{
	static atomic_uint_fast64_t last_id;
	struct file *file = mem_alloc(sizeof(*file));
	struct stat status;

	file->references = 1;
	file->id = ++last_id;
	file->path = mem_string(path);
	file->root = root_retain(root);
	file->original = file->copy = PIN_NONE;
	if (fd < 0 || wary_stat(fd, &status) != 0)
		return file;
	file->size = status.st_size;
	file->modified = status.st_mtim;
	file->build_hash = hash_build(fd);
	file->original = pin_create(fd);
	if (keep_copy)
		copy_content(file, fd);
	return file;
}

struct error *file_from_path(const char *path, struct file **file)
{
	AUTO_CLOSE int located = open(path, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int fd = safe_reopen(located);

	if (fd < 0)
		return error_errno(errno, "cannot open %s", path);
	AUTO_FREE char *absolute = realpath(path, NULL);
	*file = file_create(fd, absolute ? absolute : path, NULL, false);
	return NULL;
}

struct file *file_from_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const void *image = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!image)
		return NULL;
	size_t size = elf_image_size(image);
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0 || write(fd, image, size) != (ssize_t)size)
		return NULL;
	return file_create(fd, "[vdso]", NULL, false);
}

struct file *file_retain(struct file *file)
{
	file->references++;
	return file;
}

void file_release(struct file *file)
{
	if (!file || --file->references)
		return;
	pin_release(&file->original);
	pin_release(&file->copy);
	root_release(file->root);
	free(file->path);
	free(file);
}

bool file_is_unshared(const struct file *file)
{
	return file->references == 1;
}

void file_count_mapping(struct file *file, int change)
{
	file->mappings += change;
}

bool file_is_mapped(const struct file *file)
{
	return file->mappings > 0;
}

uint64_t file_id(const struct file *file)
{
	return file->id;
}

const char *file_path(const struct file *file)
{
	return file->path;
}

bool file_was_reached(const struct file *file)
{
	return pin_holds(&file->original);
}

int file_open_original(const struct file *file)
{
	if (!file_was_reached(file)) {
		errno = ENOENT;
		return -1;
	}
	errno = 0;
	int fd = pin_open(&file->original);
	if (fd < 0 || is_unchanged(file, fd))
		return fd;
	wary_close(fd);
	errno = errno == ETIMEDOUT ? ETIMEDOUT : ESTALE;
	return -1;
}

int file_open(const struct file *file)
{
	return pin_holds(&file->copy) ? pin_open(&file->copy) : file_open_original(file);
}

int file_open_beside(const struct file *file, const char *path)
{
	return safe_open(file->root ? file->root->fd : -1, path);
}

static int open_for_elf(const void *file, const char *beside)
{
	return beside ? file_open_beside(file, beside) : file_open(file);
}

struct elf_file *file_open_elf(const struct file *file)
{
	return elf_file_open((struct elf_origin){ open_for_elf, file }, file->path);
}
